// Makes the README's picture from the sample news.

import { join } from "node:path";
import { openDesk, project } from "./harness.js";

const desk = await openDesk();
try {
  const page = await desk.browser.newPage({ viewport: { width: 1200, height: 720 } });
  await page.goto(desk.link);
  const map = await page.locator(".treemap").boundingBox();
  const clip = { x: 0, y: 0, width: 1200, height: (map?.y ?? 0) + (map?.height ?? 0) + 14 };
  await page.screenshot({ path: join(project, "docs/screenshot.png"), clip });
} finally {
  await desk.close();
}
