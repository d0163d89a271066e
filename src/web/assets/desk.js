// Keeps the page up to date, sends corrections, and gives it its keys. The server renders all else.

const POLL_MS = 1000;
const TYPING_MS = 200;
const TOAST_MS = 8000;

/** @typedef {{id: string, kind: string, label: string, labels?: {en: string, zh: string}, size: number}} Summary */
/** @typedef {{granule?: Summary | null, seq?: number, changed?: boolean}} Corrected */

/**
 * An element that the templates always have.
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement}
 */
function element(selector, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {string} name
 * @param {Record<string, unknown>} fields
 * @returns {Promise<unknown>}
 */
async function ask(name, fields) {
  const response = await fetch("api", { method: "POST", body: JSON.stringify({ [name]: fields }) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * In the reader's language.
 * @param {Summary} granule
 * @returns {string}
 */
function labelOf({ label, labels }) {
  return labels?.[document.documentElement.lang === "en" ? "en" : "zh"] ?? label;
}

/**
 * Under this the tab keeps the ticks of a list, whatever its order and its page.
 * @returns {string}
 */
function listKey() {
  const params = new URLSearchParams(location.search);
  const state = ["q", "in", "since", "until", "ids", "outside", "lacking"];
  const values = state.map((name) => (params.get(name) ?? "").replace(/^g0$/, ""));
  return JSON.stringify([location.pathname, ...values]);
}

/** @returns {string[]} */
function ticked() {
  return JSON.parse(sessionStorage.getItem(listKey()) ?? "[]");
}

/** @returns {HTMLInputElement[]} */
function boxes() {
  return Array.from(document.querySelectorAll("input[form=chosen]"));
}

/**
 * Keeps these ticks, and shows them.
 * @param {string[]} ids
 * @returns {void}
 */
function tick(ids) {
  const all = document.querySelector("#tick-all");
  if (!(all instanceof HTMLInputElement)) return;
  sessionStorage.setItem(listKey(), JSON.stringify(ids));
  for (const box of boxes()) box.checked = box.defaultChecked = ids.includes(box.value);
  all.checked = all.defaultChecked = boxes().every((box) => box.checked);
  const count = element("#ticked");
  count.textContent = ids.length ? `${ids.length} ${count.dataset.unit}` : "";
}

/**
 * Whether a refresh would take away what the reader is in the middle of.
 * @returns {boolean}
 */
function isBusy() {
  const working = document.querySelector("main details[open], main form :is(input, select):focus");
  const blank = working instanceof HTMLInputElement && working.type === "search" && !working.value;
  const typed = Array.from(document.querySelectorAll("input")).some(
    (input) =>
      input.closest("main") &&
      !input.closest("details") &&
      (input.checked !== input.defaultChecked ||
        (input.type !== "checkbox" && input.value !== input.defaultValue)),
  );
  return (working !== null && !blank) || typed || document.getSelection()?.type === "Range";
}

/**
 * Renders this URL afresh, keeping the scroll position and the focus.
 * @param {() => boolean} unless Asked when the new page is in hand.
 * @returns {Promise<void>}
 */
async function refresh(unless = () => false) {
  const url = location.href;
  const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
  if (unless() || url !== location.href) return;
  /** @type {() => HTMLElement[]} */
  const stops = () => Array.from(document.querySelectorAll("main :is(a, summary, button, input)"));
  const before = stops();
  const focused = before.indexOf(/** @type {HTMLElement} */ (document.activeElement));
  element("main").replaceWith(element("main", page));
  document.title = page.title;
  tick(ticked());
  const href = before[focused]?.getAttribute("href");
  const list = before[focused]?.dataset.list;
  const same = stops().find((stop) =>
    list
      ? stop.dataset.list === list
      : href && stop.getAttribute("href") === href && stop.offsetWidth,
  );
  (same ?? stops()[focused])?.focus({ preventScroll: true });
}

/**
 * Shows what the reader has just asked for, and keeps the focus where they can see it.
 * @returns {Promise<void>}
 */
async function redraw() {
  await refresh();
  document.querySelector("main :focus")?.scrollIntoView({ block: "nearest" });
}

/** @returns {Promise<void>} */
async function poll() {
  const start = performance.now();
  try {
    if (!document.hidden) {
      const response = await fetch("revision");
      const stale = response.ok && (await response.text()) !== element("main").dataset.revision;
      element("#paused").hidden = !(stale && isBusy());
      if (stale && !isBusy()) await refresh(isBusy);
      element("#offline").hidden = response.ok;
    }
  } catch {
    element("#offline").hidden = false;
  }
  // A page that is slow to render asks less often, and leaves the machine to the filing.
  setTimeout(poll, Math.max(POLL_MS, 4 * (performance.now() - start)));
}

let toastTimer = 0;

/**
 * @param {string} message
 * @param {number} [seq] The entry of the log that the button is to undo.
 * @param {Summary | null} [result] What it links to.
 * @returns {void}
 */
function notify(message, seq, result) {
  const toast = element("#toast");
  toast.hidden = false;
  element("span", toast).textContent = message;
  element("a", toast).textContent = result ? labelOf(result) : "";
  element("a", toast).setAttribute("href", result?.id ?? "");
  element("form", toast).hidden = seq === undefined;
  element("input", toast).setAttribute("value", String(seq));
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => {
    toast.hidden = true;
  }, TOAST_MS);
}

/**
 * Whether a subject or a mute may be saved: its name is free, or the reader agrees.
 * @param {HTMLFormElement} form
 * @param {string} list The request that lists them.
 * @returns {Promise<boolean>}
 */
async function maySave(form, list) {
  const fields = new FormData(form);
  const saved = /** @type {{name: string}[]} */ (await ask(list, { reader: fields.get("reader") }));
  const name = String(fields.get("name")).trim().replace(/\s+/g, " ");
  return (
    saved.every((it) => it.name !== name) || confirm(element("[name=name]", form).dataset.taken)
  );
}

/**
 * @param {HTMLFormElement} form
 * @param {string} request
 * @returns {Promise<void>}
 */
async function correct(form, request) {
  /** @type {Record<string, unknown>} */
  const fields = Object.fromEntries(new FormData(form));
  if (request === "pin") fields.pinned = "pinned" in fields;
  if ("seq" in fields) fields.seq = Number(fields.seq);
  if (form.closest(".chosen")) fields.ids = ticked();
  try {
    const list = { track: "subjects", mute: "mutes" }[request];
    if (list && !(await maySave(form, list))) return;
    const { granule, seq, changed } = /** @type {Corrected} */ ((await ask(request, fields)) ?? {});
    if (form.closest(".chosen")) tick([]);
    // This page's granule may be the one that was merged away.
    if (request === "merge" && granule)
      history.replaceState(null, "", granule.id + location.search);
    for (const stop of form.closest("details")?.querySelectorAll("summary") ?? []) stop.focus();
    await redraw();
    const { done = "", undone = "", unchanged = "" } = element("#toast").dataset;
    if (request === "undo_entry") notify(changed ? undone : unchanged);
    else notify(done, seq, granule);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const fault = form.querySelector(".fault");
    if (fault) fault.textContent = message;
    else notify(message);
  }
}

let typingTimer = 0;

/**
 * @param {HTMLInputElement} finder
 * @returns {Promise<void>}
 */
async function offer(finder) {
  const list = element("select", finder.form ?? document);
  const query = finder.value.trim();
  const { kinds = "" } = finder.dataset;
  const [id = finder.dataset.id, ...others] = finder.closest(".chosen") ? ticked() : [];
  const merge = finder.form?.dataset.request === "merge";
  const found = /** @type {Summary[]} */ (
    await ask("targets", { id, others, merge, query }).catch(() => [])
  );
  if (query !== finder.value.trim()) return;
  const [theme, topic, event] = kinds.split(" ");
  const options = found.map((granule, nth) => {
    const { id, kind, size } = granule;
    const text = `${id} ${labelOf(granule)} (${{ theme, topic }[kind] ?? event}, ${size})`;
    return new Option(text, id, false, query !== "" && nth === 0);
  });
  list.replaceChildren(...options);
}

/**
 * Lists what a theme of the ticked documents would gather.
 * @param {Element} form
 * @returns {Promise<void>}
 */
async function preview(form) {
  const nothing = { documents: 0, stories: [] };
  const { documents, stories } = /** @type {{documents: number, stories: Summary[]}} */ (
    await ask("preview_theme", { ids: ticked() }).catch(() => nothing)
  );
  element(".gathered", form).textContent = String(documents);
  const line = (/** @type {Summary} */ story) =>
    Object.assign(document.createElement("li"), {
      textContent: `${labelOf(story)} (${story.size})`,
    });
  element(".gathering", form).replaceChildren(...stories.map(line));
}

/**
 * Puts the brief on the clipboard: as HTML for a mail, and as Markdown for all else.
 * @returns {Promise<void>}
 */
async function copy() {
  /** @type {(file: string, type: string) => Promise<Blob>} */
  const blob = async (file, type) => {
    const text = await (await fetch(file + location.search)).text();
    // The browser parses it under this page's policy, which allows no style.
    return new Blob([text.replace(/<body [^>]*>/, "<body>")], { type });
  };
  const item = {
    "text/html": blob("brief.html", "text/html"),
    "text/plain": blob("brief.md", "text/plain"),
  };
  await navigator.clipboard.write([new ClipboardItem(item)]);
  notify(element("#toast").dataset.copied ?? "");
}

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Moves the focus to the nearest tile that lies wholly in a direction.
 * @param {Element} tile
 * @param {[number, number]} direction
 * @returns {void}
 */
function step(tile, [x, y]) {
  const from = tile.getBoundingClientRect();
  /** @type {HTMLElement[]} */
  const tiles = Array.from(tile.closest(".wide, .narrow")?.querySelectorAll("a[href]") ?? []);
  const ahead = tiles.flatMap((other) => {
    const to = other.getBoundingClientRect();
    const gaps = [
      to.left - from.right,
      from.left - to.right,
      to.top - from.bottom,
      from.top - to.bottom,
    ];
    const gap = gaps[[x > 0, x < 0, y > 0, y < 0].indexOf(true)] ?? 0;
    const aside = Math.abs(x ? to.top - from.top : to.left - from.left);
    return gap > -1 ? [{ other, distance: 4 * gap + aside }] : [];
  });
  ahead.sort((a, b) => a.distance - b.distance)[0]?.other.focus();
}

/** @returns {void} */
function closePanel() {
  document.querySelector("details[open]")?.removeAttribute("open");
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.request) return;
  event.preventDefault();
  // A double click must not undo two corrections.
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  void correct(form, form.dataset.request).finally(() => {
    form.ariaBusy = null;
  });
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.matches("#tick-all, [form=chosen]")) return;
  const ids = (target.id === "tick-all" ? boxes() : [target]).map((box) => box.value);
  const others = ticked().filter((id) => !ids.includes(id));
  tick(target.checked ? [...others, ...ids] : others);
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.matches(".finder")) return;
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => offer(target), TYPING_MS);
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (!(target instanceof HTMLDetailsElement) || !target.open) return;
    const first = element("input:not([type=hidden]), button, a", target);
    first.focus();
    if (target.querySelector(".gathering")) void preview(target);
    if (!(first instanceof HTMLInputElement)) return;
    first.select();
    if (first.matches(".finder")) void offer(first);
  },
  true,
);

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  if (!event.target.closest("details")) closePanel();
  if (event.target.matches("#copy")) copy().catch((error) => notify(String(error)));
  const more = event.target.closest("a.more, a.edit");
  if (more instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    history.replaceState(null, "", more.href);
    void redraw();
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.isComposing ||
    !(target instanceof Element)
  )
    return;
  const direction = ARROWS[key];
  if (key === "Escape") {
    target.closest("details")?.querySelector("summary")?.focus();
    closePanel();
  } else if (target.matches("input, select")) {
    return;
  } else if (key === "/") {
    event.preventDefault();
    element("input[name=q]").focus();
  } else if (key === "u" && document.querySelector(".trail")) {
    element(".trail a:last-child").click();
  } else if (direction && target.closest(".treemap")) {
    event.preventDefault();
    step(target, direction);
  }
});

tick(ticked());
setTimeout(poll, POLL_MS);
