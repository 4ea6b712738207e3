import { readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { testInBrowser } from '../support/browser.ts';
import { tempFile } from '../support/files.ts';
import { startServer } from '../support/server.ts';

const MARKUP = '<img src=x>';
const SHOPS = `name,lat,lon,kind,${MARKUP}\nA,1,1,cafe,u\nB,1,2,cafe,u\nC,9,9,bar,<b>v\nD,9,8,bar,u\nE,${MARKUP},3,bar,u\n`;
/** Chromium logs every refusal as an error. */
const REFUSED = /status of 4(00|12)/;

async function open(page, ...serving) {
  const server = await startServer(...serving);
  onTestFinished(async () => void (await server.stop()));
  await page.goto(server.url);
  await page.getByRole('button', { name: 'Choose a file' }).waitFor();
  const dialog = page.locator('dialog.file');
  return {
    server,
    dialog,
    press: (name) => dialog.getByRole('button', { name }).click(),
    shops: async () => (await server.fetch('/collections/shops')).json(),
    async drop(name, text) {
      const dataTransfer = await page.evaluateHandle(
        ([name, text]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], name));
          return transfer;
        },
        [name, text],
      );
      await page.dispatchEvent('#map', 'drop', { dataTransfer });
    },
  };
}

testInBrowser(
  'a dropped file becomes a collection, and replaces one only when told to',
  async (page) => {
    const { dialog, drop, press, shops } = await open(page);
    await drop('shops.csv', SHOPS);
    await press('Make collection');
    await dialog.getByText('shops has 4 places').waitFor();
    expect(await dialog.innerText()).toMatch(/Skipped 1 row\s+Line 6: .*<img src=x>/);
    expect(await dialog.locator('img, td b').count()).toBe(0);
    await dialog.getByLabel('Label column').selectOption(MARKUP);
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe(MARKUP);
    expect(await shops()).toMatchObject({ count: 4, label: MARKUP });
    await press('Done');

    await drop('shops.csv', 'lat,lon\n1,2\n');
    await press('Make collection');
    await dialog.getByText('There is already a collection "shops"').waitFor();
    expect((await shops()).count).toBe(4);
    await press('Replace it');
    await dialog.getByText('shops has 1 place').waitFor();
    expect((await shops()).count).toBe(1);
  },
  REFUSED,
);

testInBrowser(
  'a file picked by keyboard comes back labeled, once its columns are named',
  async (page) => {
    const { server, dialog, press } = await open(page);
    await server.fetch('/collections/shops/file', { method: 'PUT', body: SHOPS });
    await page.reload();
    await page.selectOption('#collection', 'shops');
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe('kind');
    const choosing = page.waitForEvent('filechooser');
    await page.getByRole('button', { name: 'Choose a file' }).press('Enter');
    const buffer = Buffer.from('home,a,b\nx,1.1,1.2\ny,9.1,8.5\n');
    await (await choosing).setFiles({ name: 'homes.csv', mimeType: 'text/csv', buffer });
    await dialog.waitFor();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await dialog.getByLabel('Latitude column').selectOption('a');
    await dialog.getByLabel('Longitude column').selectOption('b');
    const [download] = await Promise.all([page.waitForEvent('download'), press('Label and download')]);
    expect(download.suggestedFilename()).toBe('homes-labeled.csv');
    expect(readFileSync(await download.path(), 'utf8')).toMatch(/knn_label.*\s+x,1.1,1.2,cafe,.*\s+y,9.1,8.5,bar,/);
    await dialog.getByText('Labeled 2 of 2 rows.').waitFor();
  },
  REFUSED,
);

testInBrowser(
  'a file that is too long for the public is labeled once the key is given',
  async (page) => {
    const serving = [tempFile('shops.csv', SHOPS), '--label', 'kind', '--public-read'];
    const { dialog, drop, press } = await open(page, serving, { env: { NEARMOST_API_KEY: 'sesame' } });
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe('kind');
    await drop('homes.csv', `lat,lon\n${'1,2\n'.repeat(10_001)}`);
    await dialog.getByText('Label these locations').click();
    await press('Label and download');
    await page.fill('#key', 'sesame');
    await page.press('#key', 'Enter');
    await dialog.getByText('Labeled 10,001 of 10,001 rows.').waitFor();
  },
  /status of 413/,
);

testInBrowser(
  'a projected file opens the control for its coordinate system',
  async (page) => {
    const { dialog, drop, press, shops } = await open(page);
    await drop('shops.csv', 'x,y\n300400,202800\n');
    await press('Make collection');
    await dialog.getByLabel('Coordinate system').fill('EPSG:27700');
    await press('Make collection');
    await dialog.getByText('shops has 1 place').waitFor();
    expect((await shops()).extent.spatial.bbox[0][1]).toBeCloseTo(51.715, 3);
  },
  REFUSED,
);
