import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { best, desk, onPage, panel, phone } from "./steps.js";

onPage("the map zooms in by a click, and out by the breadcrumb", {}, async (page) => {
  const tile = page.locator(".wide a[href]").first();
  const [id, label] = [await tile.getAttribute("href"), await tile.locator("b").innerText()];
  await tile.click();
  await page.waitForURL(desk.link + id);
  assert.equal(await page.locator("h1").innerText(), label);
  await page.locator(".timeline li").first().waitFor();
  await page.locator(".trail a").first().click();
  await page.getByRole("heading", { name: "All documents" }).waitFor();
});

onPage("the keyboard alone zooms and searches", {}, async (page) => {
  const first = page.locator(".wide a[href]").first();
  await first.focus();
  await page.keyboard.press("ArrowRight");
  const id = await page.locator(":focus").getAttribute("href");
  assert.notEqual(id, await first.getAttribute("href"));
  await page.keyboard.press("Enter");
  await page.waitForURL(desk.link + id);
  await page.keyboard.press("u");
  await page.waitForURL((url) => url.href !== desk.link + id);
  await page.keyboard.press("/");
  await page.keyboard.type("comet\n");
  await page.waitForURL(/search\?q=comet/);
});

onPage("a search is filtered, and leads to a document", {}, async (page) => {
  await page.getByRole("searchbox").first().fill("台风");
  await page.keyboard.press("Enter");
  await page.locator(".hits mark", { hasText: "台风" }).first().waitFor();
  await page.locator("main [name=until]").fill("2024-01-01");
  await page.getByRole("button", { name: "Search" }).click();
  await page.getByText("No document matches.").waitFor();
  await page.goBack();
  await page.locator(".hits h3 a").first().click();
  await page.getByRole("heading", { name: "Why it is here" }).waitFor();
  assert.match(await page.locator("article").innerText(), /台风/);
  assert.match(await page.locator(".card", { hasText: "Similar documents" }).innerText(), /青鸾/);
});

onPage("a granule is renamed and pinned, and that is undone", {}, async (page) => {
  const { topic } = best("台风");
  const stored = () => JSON.parse(desk.granule("show", topic, "--json"));
  await page.goto(desk.link + topic);
  await (await panel(page, "Rename")).getByLabel("Name").fill("<b>青鸾</b>");
  await page.keyboard.press("Enter");
  await page.locator("h1", { hasText: "<b>青鸾</b>" }).waitFor();
  await page.getByRole("button", { name: "Pin", exact: true }).click();
  await page.getByRole("button", { name: "Unpin" }).waitFor();
  assert.deepEqual([stored().label, stored().pinned], ["<b>青鸾</b>", true]);
  await page.locator("#toast button").click();
  await page.getByRole("button", { name: "Pin", exact: true }).waitFor();
  assert.deepEqual([stored().label, stored().pinned], ["<b>青鸾</b>", false]);
});

onPage("a document is moved to a granule that is found by its words", {}, async (page) => {
  const [{ id }, { topic }] = [best("番茄"), best("tram")];
  await page.goto(desk.link + id);
  const form = await panel(page, "Move");
  await form.getByRole("searchbox").fill("tram");
  await form.locator("option[value=g0]").waitFor({ state: "detached" });
  await form.getByLabel("Target").selectOption(topic);
  await form.getByRole("button").click();
  await page.getByText("A person put it here.").waitFor();
  assert.equal(best("番茄").topic, topic);
});

onPage("a merge offers only what is allowed, and is made", {}, async (page) => {
  const [comet, lander] = [best("comet").topic, best("lander").topic];
  await page.goto(desk.link + comet);
  const form = await panel(page, "Merge");
  await form.locator("option").first().waitFor();
  assert.equal(await form.locator(`option[value=${comet}], option[value=g0]`).count(), 0);
  await form.getByRole("searchbox").fill(lander);
  await form.locator(`option[value=${lander}]:only-child`).waitFor();
  await form.getByRole("button").click();
  await page.getByText("Saved.").waitFor();
  assert.equal(best("comet").topic, best("lander").topic);
  assert.equal(page.url(), desk.link + best("comet").topic);
});

onPage("a dropped file appears, and its markup stays text", {}, async (page) => {
  const title = "<script>document.title='run'</script><img src=x> zebra";
  writeFileSync(join(desk.root, "news/2024-05-21-late.txt"), `${title}\n\nIt has left the zoo.`);
  await page.getByRole("link", { name: title }).first().click();
  await page.locator("article").waitFor();
  assert.equal(await page.locator("h1").innerText(), title);
  assert.equal(await page.locator("main :is(script, img)").count(), 0);
});

onPage("every number leads to as many documents, within the period", {}, async (page) => {
  const counts = [
    ["?since=2024-04-01", ".facts a"],
    ["?since=2024-05-18", ".wide a.rest"],
    ["hot", ".heat a"],
    ["search?q=tram&reprints=on", "#facets li"],
  ];
  for (const [route, selector = ""] of counts) {
    await page.goto(desk.link + route);
    const counter = page.locator(selector).first();
    const shown = (await counter.innerText()).match(/(?<![\d-])\d+(?![\d-])/)?.[0];
    await counter.locator("xpath=descendant-or-self::a").click();
    assert.equal((await page.locator("#total").innerText()).match(/\d+/)?.[0], shown, route);
  }
});

onPage("ticked documents make a story, and the button undoes just that", {}, async (page) => {
  await page.goto(`${desk.link}search?q=芯片`);
  for (const nth of [0, 1]) await page.locator(".hits input").nth(nth).check();
  await (await panel(page, "Make a story")).getByLabel("Name").fill("两篇");
  await page.keyboard.press("Enter");
  await page.getByText("Saved.").waitFor();
  assert.equal(JSON.parse(desk.granule("show", "两篇", "--json")).size, 2);
  desk.granule("rename", best("驰岚").topic, "召回");
  await page.locator("#toast button").click();
  await page.getByText("Undone.").waitFor();
  assert.doesNotMatch(desk.granule("tree", "--all"), /两篇/);
  assert.match(desk.granule("tree", "--all"), /召回/);
});

onPage("a subject is tracked, and raises an alert and a part of the brief", {}, async (page) => {
  await page.getByRole("link", { name: "Tracked" }).click();
  await page.getByLabel("Name").first().fill("Drought");
  await page.getByLabel("Query").first().fill("禾源");
  await page.keyboard.press("Enter");
  await page.locator("#alerts mark", { hasText: "Drought" }).first().waitFor();
  await page.getByRole("link", { name: "What’s new" }).click();
  await page.getByRole("heading", { name: /^Drought/ }).waitFor();
});

onPage("an update waits for what was typed, and a mistake shows beside it", {}, async (page) => {
  await page.locator("main [name=since]").fill("2024-05-10");
  await page.locator("main [name=until]").fill("2024-05-01");
  await page.locator("h1").click();
  writeFileSync(join(desk.root, "news/note.txt"), "An otter was seen at the weir.");
  await page.getByText("Updates are paused").waitFor();
  await page.getByRole("button", { name: "Apply" }).click();
  await page.getByRole("alert").getByText("starts after it ends").waitFor();
  assert.equal(await page.locator("main [name=since]").inputValue(), "2024-05-10");
});

onPage("the period goes from tab to tab, and into the report", {}, async (page) => {
  await page.goto(`${desk.link}?since=2024-05-01`);
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").innerText(), "Skip to the content");
  await page.getByRole("link", { name: "Hot", exact: true }).click();
  await page.waitForURL(/hot\?since=2024-05-01/);
  const href = await page.getByRole("link", { name: "Report", exact: true }).getAttribute("href");
  const report = await (await page.request.get(desk.link + href)).text();
  assert.match(report, /2024-05-01 – /);
  assert.doesNotMatch(report, /<time>2024-0[34]-\d\d<\/time>/);
});

onPage("every view fits a narrow window, in Chinese and in the dark", phone, async (page) => {
  await page.getByRole("heading", { name: "全部文档" }).waitFor();
  const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.ok(Number(background.match(/\d+/)?.[0]) < 64, background);
  const { id, topic } = best("台风");
  for (const route of ["", id, topic, "hot", "digest", "search?q=tram"]) {
    await page.goto(desk.link + route);
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, route);
  }
});

onPage(
  "a report zooms with no server and no script",
  { javaScriptEnabled: false },
  async (page) => {
    desk.granule("report", "--since", "2024-03-01", "--out", "report.html");
    await page.goto(pathToFileURL(join(desk.root, "report.html")).href);
    const tile = page.locator(".whole .wide a[href]").first();
    const anchor = await tile.getAttribute("href");
    await tile.click();
    await page.locator(`${anchor}:target :is(.treemap, .timeline)`).waitFor();
    assert.ok((await page.locator(".hot li").count()) > 0);
  },
);
