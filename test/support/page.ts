// Reading the map page in a browser.
import { expect } from 'vitest';

export const soon = (read) => expect.poll(read, { timeout: 15_000 });
export const listed = (page) => page.$$eval('#neighbors li', (rows) => rows.map((row) => row.dataset.id));
export const fragment = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1));
export const stateOf = (page) => page.getAttribute('body', 'data-state');

export async function enter(page, field, text) {
  await page.fill(field, text);
  await page.press(field, 'Enter');
}

/** The color on the screen at an offset from the middle of the map, as `#rrggbb`. */
export async function colorAt(page, right = 0, down = 0) {
  const { x, y, width, height } = await page.locator('#map').boundingBox();
  const clip = { x: x + width / 2 + right, y: y + height / 2 + down, width: 1, height: 1 };
  return page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
      return `#${(0x1000000 + (red << 16) + (green << 8) + blue).toString(16).slice(1)}`;
    },
    [...(await page.screenshot({ clip }))],
  );
}
