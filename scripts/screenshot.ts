// Takes the README's picture of the map page. Run `npm run build`, then `npx tsx scripts/screenshot.ts`.
import { join } from 'node:path';
import { launchChromium } from '../test/support/chromium.ts';
import { ROOT } from '../test/support/cli.ts';
import { startServer } from '../test/support/server.ts';

const server = await startServer();
try {
  await using browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  await page.goto(server.url);
  await page.waitForSelector('.region-name');
  await page.waitForSelector('#shading[aria-busy=false]');
  // The map draws its last frame a moment after the last answer.
  await page.waitForTimeout(2000);
  await page.screenshot({ path: join(ROOT, 'docs/map.png') });
} finally {
  await server.stop();
}
