// An analyst's jobs, each from start to end.

import assert from "node:assert/strict";
import { best, desk, onPage, panel, phone } from "./steps.js";

/** @type {(page: import("playwright-core").Page) => Promise<number>} */
const total = async (page) => Number((await page.locator("#total").innerText()).match(/\d+/)?.[0]);

onPage("the view's state is shown, kept and cleared by parts", {}, async (page) => {
  await page.goto(`${desk.link}hot?since=2024-03-01`);
  await page.locator(".heat a").first().click();
  const listed = await total(page);
  await page.locator("[name=sort]").selectOption("oldest");
  await page.getByRole("button", { name: "Search" }).click();
  await page.waitForURL(/sort=oldest/);
  assert.equal(await total(page), listed);
  await page.locator(".hits h3 a").first().click();
  await page.locator("article").waitFor();
  assert.match(await page.locator("#state").innerText(), /2024-03-01.*Selection/s);
  const href = await page.getByRole("link", { name: "Report", exact: true }).getAttribute("href");
  const report = await (await page.request.get(desk.link + href)).text();
  assert.match(report, new RegExp(`</h1><p class="facts"><span>${listed} documents`));
  await page.getByRole("link", { name: "Clear: Selection" }).click();
  await page.waitForURL((url) => url.search === "?since=2024-03-01");

  await page.goto(desk.link + best("tram").topic);
  await page.getByRole("link", { name: "Hot", exact: true }).click();
  await page.getByRole("link", { name: "Clear: In" }).click();
  await page.waitForURL(`${desk.link}hot`);
});

onPage("ticks outlast the next page, and any story can take them", {}, async (page) => {
  await page.goto(`${desk.link}search`);
  await page.getByLabel("Tick all").check();
  await page.getByRole("link", { name: "Next" }).click();
  await page.waitForURL(/offset/);
  await page.locator(".hits input").first().check();
  await page.getByText("21 ticked").waitFor();

  const { id, event, topic } = /** @type {Record<string, string>} */ (best("青鸾"));
  await page.goto(`${desk.link}search?ids=${id}+${best("番茄").id}`);
  await page.getByLabel("Tick all").check();
  const form = await panel(page, "Move the ticked");
  await form.getByRole("searchbox").fill("青鸾");
  await form.locator(`option[value=${event ?? topic}]`).waitFor();

  await page.goto(desk.link);
  await page.locator("input[form=chosen]").first().check();
  await page.locator("a[data-list=latest]").click();
  await page.locator("input[form=chosen]").nth(20).waitFor();
  assert.ok(await page.locator("input[form=chosen]").first().isChecked());
});

onPage("a theme shows what it would gather, links to itself, and is undone", {}, async (page) => {
  await page.goto(`${desk.link}search?q=comet`);
  await page.getByLabel("Tick all").check();
  const form = await panel(page, "Make a theme");
  await form.locator(".gathering li").first().waitFor();
  const promised = await form.locator(".gathered").innerText();
  await form.getByLabel("Name").fill("Sky");
  await page.keyboard.press("Enter");
  await page.locator("#toast").getByRole("link", { name: "Sky" }).click();
  await page.locator("h1", { hasText: "Sky" }).waitFor();
  await page
    .getByRole("link", { name: `${promised} documents`, exact: true })
    .first()
    .waitFor();
  await page.getByRole("link", { name: "Hot", exact: true }).click();
  await (await panel(page, "Undo")).getByRole("button").click();
  await page.getByText("Undone.").waitFor();
  assert.doesNotMatch(desk.granule("tree", "--all"), /Sky/);
});

onPage("tracking under a name in use asks first", {}, async (page) => {
  desk.granule("track", "Transit", "tram");
  await page.goto(`${desk.link}subjects`);
  await page.getByLabel("Name").first().fill("Transit");
  await page.getByLabel("Query").first().fill("bus");
  const refused = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.keyboard.press("Enter");
  await refused;
  await page.locator("form[aria-busy]").waitFor({ state: "detached" });
  assert.match(desk.granule("track"), /tram/);
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Track" }).click();
  await page.locator("code", { hasText: "bus" }).waitFor();
  desk.granule("untrack", "Transit");
});

onPage("labels, times and counts are right for the reader and the period", {}, async (page) => {
  const { topic } = best("青鸾");
  const { labels } = JSON.parse(desk.granule("show", topic, "--json"));
  for (const route of ["search?q=青鸾", "search?q=青鸾&by=topic", "hot?since=2024-05-01"]) {
    await page.goto(desk.link + route);
    const shown = await page.locator("main").innerText();
    assert.ok(shown.includes(labels.en) && !shown.includes(labels.zh), route);
  }
  await page.goto(`${desk.link}search`);
  assert.match(await page.locator(".hits .hour").first().innerText(), /^\d\d:\d\d [+-]\d\d:\d\d$/);
  await page.goto(`${desk.link}search?by=outlet&reprints=on`);
  const none = page.locator("#facets li", { hasText: "(none)" });
  const count = Number(await none.locator("small").innerText());
  await none.getByRole("link").click();
  await page.waitForURL(/lacking/);
  assert.equal(await total(page), count);
  await page.goto(`${desk.link + topic}?until=2001-01-01`);
  await page.getByText("No document here is of this period.").waitFor();
  assert.doesNotMatch(await page.locator(".facts").first().innerText(), /2024|reprint/);
});

onPage("no word is broken, the focus is in view and marks can be read", phone, async (page) => {
  const broken = await page.locator(".narrow b, .bar nav a").evaluateAll((all) =>
    all.flatMap(({ firstChild: text }) =>
      Array.from(text?.textContent?.matchAll(/[A-Za-z]+|^[^ ]{2,4}$/g) ?? []).flatMap((word) => {
        const range = new Range();
        range.setStart(/** @type {Node} */ (text), word.index);
        range.setEnd(/** @type {Node} */ (text), word.index + word[0].length);
        const isName = /\w/.test(word[0]) || text?.parentElement?.matches("a");
        return isName && range.getClientRects().length > 1 ? [word[0]] : [];
      }),
    ),
  );
  assert.deepEqual(broken, []);
  await page.locator("a[data-list=latest]").click();
  await page.locator("input[form=chosen]").nth(20).waitFor();
  const box = await page.locator(":focus").boundingBox();
  assert.ok(box && box.y >= 0 && box.y < phone.viewport.height, JSON.stringify(box));

  await page.goto(`${desk.link}search?q=tram`);
  const colours = await page
    .locator("h3 mark")
    .first()
    .evaluate((mark) => [getComputedStyle(mark).backgroundColor, getComputedStyle(mark).color]);
  const [light = 0, dark = 1] = colours.map((colour) => {
    const [r = 0, g = 0, b = 0] = (colour.match(/\d+/g) ?? []).map((it) => (+it / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  });
  assert.ok(light / dark >= 4.5, String(colours));
});

const clipboard = { permissions: ["clipboard-read", "clipboard-write"] };

onPage("a brief is edited, saved, copied and marked as read", clipboard, async (page) => {
  await page.goto(`${desk.link}digest`);
  const first = page.locator(".brief ol > li").first();
  /** @type {(headline: string) => Promise<void>} */
  const gone = (headline) =>
    page.locator(".brief b", { hasText: headline }).waitFor({ state: "detached" });
  const leftOut = await first.locator("b").innerText();
  await first.getByRole("link", { name: "Leave out" }).click();
  await gone(leftOut);

  const muted = await first.locator("b").innerText();
  await first.locator("summary", { hasText: "Mute" }).click();
  await first.getByLabel("Name").fill("Noise");
  await page.keyboard.press("Enter");
  await gone(muted);
  assert.match(desk.granule("mute"), /Noise/);

  await first.getByText("Another headline").click();
  const chosen = await first.locator("details[open] a").first().innerText();
  await first.locator("details[open] a").first().click();
  await page.locator(".brief b", { hasText: chosen }).waitFor();

  const href = await page.getByRole("link", { name: "Save as HTML" }).getAttribute("href");
  const saved = await (await page.request.get(desk.link + href)).text();
  assert.ok(saved.includes(chosen) && !saved.includes(leftOut) && !saved.includes("127.0.0.1"));
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied.").waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^# News brief/);
  await page.getByRole("button", { name: "Mark as read" }).click();
  await page.getByText("Nothing is new.").waitFor();
});
