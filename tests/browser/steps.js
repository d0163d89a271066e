// What the tests of the page share. Each file of tests has a desk of its own.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openDesk } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

export const desk = await openDesk();
after(desk.close);

/**
 * A test on a fresh page, which must raise no error, break no rule of its content policy, and
 * fetch nothing from elsewhere.
 * @param {string} name
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} steps
 * @returns {void}
 */
export function onPage(name, options, steps) {
  test(name, async (context) => {
    const page = await desk.browser.newPage({ locale: "en-GB", ...options });
    context.after(() => page.close());
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security") && faults.push(message.text()),
    );
    page.on("request", (request) => {
      const url = request.url();
      if (url.startsWith("http") && !url.startsWith(desk.link)) faults.push(url);
    });
    await page.goto(desk.link);
    await steps(page);
    assert.deepEqual(faults, []);
  });
}

/**
 * The best hit of a search.
 * @param {string} query
 * @returns {{id: string, topic: string}}
 */
export function best(query) {
  return JSON.parse(desk.granule("search", "--json", query))[0];
}

/**
 * Opens a correction's form.
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<import("playwright-core").Locator>}
 */
export async function panel(page, name) {
  await page.locator("summary", { hasText: name }).click();
  return page.locator("details[open] form");
}

export const phone = {
  locale: "zh-CN",
  viewport: { width: 360, height: 700 },
  colorScheme: /** @type {const} */ ("dark"),
};
