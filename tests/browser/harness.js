// Runs the real daemon on a copy of the sample news, and opens its page in a headless browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";

export const project = fileURLToPath(new URL("../..", import.meta.url));
const program = process.env.GRANULE ?? join(project, "target/debug/granule");

/**
 * @typedef {object} Desk
 * @property {import("playwright-core").Browser} browser
 * @property {string} link The page's address.
 * @property {string} root A scratch folder. The daemon watches `news` in it.
 * @property {(...args: string[]) => string} granule Runs a command on the daemon's store.
 * @property {() => Promise<void>} close
 */

/** BiDi cannot set one page's colour scheme, so all are dark. Playwright 1.65 tries, and fails. */
const DARK = { "layout.css.prefers-color-scheme.content-override": 0 };

/** With BROWSER=firefox, it drives an ordinary Firefox by WebDriver BiDi. */
function launch() {
  const name = process.env.BROWSER === "firefox" ? "firefox" : "chromium";
  const executablePath =
    process.env[name.toUpperCase()] ?? execFileSync("which", [name], { encoding: "utf8" }).trim();
  return name === "firefox"
    ? firefox.launch({ executablePath, channel: "moz-firefox", firefoxUserPrefs: DARK })
    : chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** @returns {Promise<Desk>} */
export async function openDesk() {
  const browser = await launch();
  const root = mkdtempSync(join(tmpdir(), "granule-"));
  cpSync(join(project, "fixtures/news"), join(root, "news"), { recursive: true });
  const options = { cwd: root, env: { ...process.env, GRANULE_DB: join(root, "db"), TZ: "UTC" } };
  const daemon = spawn(program, ["watch", "news", "--web"], {
    ...options,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(daemon, "exit");
  /** @type {Desk["granule"]} */
  const granule = (...args) => execFileSync(program, args, { ...options, encoding: "utf8" });
  const close = async () => {
    await browser.close();
    daemon.kill();
    await ended;
    rmSync(root, { recursive: true });
  };
  for await (const link of createInterface({ input: daemon.stdout })) {
    if (!link.startsWith("http://127.0.0.1:")) continue;
    granule("status", "--wait");
    return { browser, link, root, granule, close };
  }
  await close();
  throw new Error("the daemon ended without printing a link");
}
