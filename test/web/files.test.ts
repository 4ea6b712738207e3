import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, onTestFinished } from 'vitest';
import { readDataset } from '../../src/io/load.ts';
import { testInBrowser } from '../support/browser.ts';
import { tempFile } from '../support/files.ts';
import { enter, listed, soon, stateOf } from '../support/page.ts';
import { startServer } from '../support/server.ts';

const MARKUP = '<img src=x>';
const SHOPS = `name,lat,lon,kind,${MARKUP}\nA,1,1,cafe,u\nB,1,2,cafe,u\nC,9,9,bar,<b>v\nD,9,8,bar,u\nE,${MARKUP},3,bar,u\n`;
/** Chromium logs every refusal as an error. A preview that overtakes another may find the reader busy. */
const REFUSED = /status of (400|404|409|412|413|503)/;
const fixture = (name) => readFileSync(new URL(`../fixtures/formats/${name}`, import.meta.url));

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
    sees: (text) => dialog.getByText(text).waitFor(),
    shops: async () => (await server.fetch('/collections/shops')).json(),
    /** By name, each file's text or bytes. */
    async drop(files) {
      const dataTransfer = await page.evaluateHandle(
        (files) => {
          const transfer = new DataTransfer();
          for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        },
        Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]),
      );
      await page.dispatchEvent('#map', 'drop', { dataTransfer });
    },
  };
}

testInBrowser(
  'a collection is made with the label that was picked, and is replaced or removed only by a deliberate yes',
  async (page) => {
    const { server, dialog, drop, press, sees, shops } = await open(page);
    await drop({ 'shops.csv': SHOPS });
    await sees('4 points');
    await dialog.getByText('1 row skipped').click();
    await sees(/Line 6: .*<img src=x>/);
    expect(await dialog.getByLabel('Label column').inputValue()).toBe('kind');
    await dialog.getByLabel('Label column').selectOption(MARKUP);
    await dialog.getByRole('listitem').getByText('<b>v').waitFor();
    expect(await dialog.locator('img, td b, li b').count()).toBe(0);
    expect(await dialog.innerText()).not.toContain('as the label');
    expect((await shops()).status).toBe(404);
    await press('Make collection');
    await page.getByText('“shops” has 4 places.').waitFor();
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe(MARKUP);

    // The name is taken only after the dialog has looked.
    await drop({ 'late.csv': 'lat,lon\n1,2\n' });
    await sees('1 point');
    await server.fetch('/collections/late/file', { method: 'PUT', body: SHOPS });
    await dialog.getByRole('button', { name: 'Make collection' }).dblclick({ delay: 150 });
    await dialog.getByLabel('Delete the 4 places now in “late”').check();
    expect((await (await server.fetch('/collections/late')).json()).count).toBe(4);
    await dialog.getByLabel('Name', { exact: true }).fill('shops');
    expect(await dialog.getByRole('button', { name: 'Replace collection' }).isDisabled()).toBe(true);
    await dialog.getByLabel('Delete the 4 places now in “shops”').check();
    await press('Replace collection');
    await page.getByText('“shops” now has 1 place.').waitFor();

    const removal = page.getByRole('dialog', { name: 'Remove “shops”?' });
    await page.getByRole('button', { name: 'Remove this collection' }).click();
    await removal.waitFor();
    await page.keyboard.press('Enter');
    await removal.waitFor({ state: 'detached' });
    expect((await shops()).count).toBe(1);
    await page.getByRole('button', { name: 'Remove this collection' }).click();
    await removal.getByRole('button', { name: 'Remove 1 place' }).click();
    await page.getByText('Removed “shops”.').waitFor();
    expect((await shops()).status).toBe(404);
  },
  REFUSED,
);

testInBrowser(
  'cancelling a replacement keeps the old places, or says that it was too late',
  async (page) => {
    const { server, dialog, drop, press, sees, shops } = await open(page);
    await server.fetch('/collections/shops/file', { method: 'PUT', body: SHOPS });
    await drop({ 'shops.csv': 'lat,lon\n1,2\n' });
    const isCancel = (request) => request.method() === 'DELETE';

    // The server has the start of the file, and waits for the rest.
    const body = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from('lat,lon\n')) });
    const stalled = new AbortController();
    await page.route(
      /\/file\?/,
      (route) => {
        const { signal } = stalled;
        fetch(route.request().url(), { method: 'PUT', body, duplex: 'half', signal }).catch(() => {});
      },
      { times: 1 },
    );
    await dialog.getByLabel('Delete the 4 places').check();
    await press('Replace collection');
    await page.keyboard.press('Escape');
    await sees('Cancelled. “shops” is as it was.');
    stalled.abort();
    expect((await shops()).count).toBe(4);

    // The server has written it, and its answer is held up.
    let isWritten = false;
    await page.route(/\/file\?/, async (route) => {
      const response = await route.fetch({ postData: 'lat,lon\n1,2\n' });
      const cancelling = page.waitForRequest(isCancel);
      isWritten = true;
      await cancelling;
      await route.fulfill({ response });
    });
    await dialog.getByLabel('Delete the 4 places').check();
    await press('Replace collection');
    await expect.poll(() => isWritten, { timeout: 10_000 }).toBe(true);
    await press('Cancel');
    await sees('It was too late to cancel: the file was stored. “shops” now has 1 place.');
  },
  REFUSED,
);

testInBrowser(
  'columns, the coordinate system and the layer are open to change before anything is stored',
  async (page) => {
    const { dialog, drop, press, sees, shops } = await open(page);
    await drop({ 'shops.csv': 'lat,lon\n-75.16,39.95\n-75.2,40\n' });
    await sees('2 points in Antarctica');
    await press('Swap latitude and longitude');
    await sees('2 points in United States of America');
    expect(await dialog.getByLabel('Latitude column').inputValue()).toBe('lon');
    await press('Make collection');
    await dialog.waitFor({ state: 'detached' });
    expect((await shops()).extent.spatial.bbox[0]).toEqual([-75.2, 39.95, -75.16, 40]);

    await drop({ 'grid.csv': 'x,y\n300400,202800\n' });
    await sees('as in “Coordinate system”: EPSG:27700');
    expect(await dialog.getByRole('button', { name: 'Make collection' }).isDisabled()).toBe(true);
    await dialog.getByLabel('Coordinate system').fill('EPSG:27700');
    await sees('1 point in United Kingdom');

    await drop({ 'photo.png': Buffer.from('89504e470d0a1a0a0000000d49484452000000010000000108060000', 'hex') });
    await sees('photo.png is not text');
    expect(await dialog.getByRole('alert').innerText()).not.toMatch(/=|encoding/);
    await drop({ 'empty.csv': '' });
    await page.getByText('empty.csv is empty.').waitFor();

    const loose = unzipSync(fixture('gis/shapefiles.shp.zip'));
    await drop(loose);
    const layers = Object.keys(loose).filter((name) => name.endsWith('.shp'));
    await sees(`Read the file "${layers[0]}"`);
    await dialog.getByLabel('Sheet or layer').selectOption(layers[1]);
    await sees(`Read the file "${layers[1]}"`);
  },
  REFUSED,
);

testInBrowser(
  'a file picked by keyboard comes back as a workbook with probabilities, once its columns are named',
  async (page) => {
    const rows = Array.from(
      { length: 400 },
      (_, at) => `${at % 20},${Math.floor(at / 20)},${at < 200 ? 'cafe' : 'bar'}`,
    );
    const { dialog, press, sees } = await open(page, [
      tempFile('shops.csv', `lat,lon,kind\n${rows.join('\n')}`),
      '--label',
      'kind',
    ]);
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe('kind');
    const choosing = page.waitForEvent('filechooser');
    await page.getByRole('button', { name: 'Choose a file' }).press('Enter');
    const buffer = Buffer.from('home,a,b\nx,1.1,1.2\ny,9.1,18.5\n');
    await (await choosing).setFiles({ name: 'homes.csv', mimeType: 'text/csv', buffer });
    await sees('Name them with “Latitude column” and “Longitude column”.');
    await page.keyboard.press('ArrowDown');
    await dialog.getByLabel('Latitude column').selectOption('a');
    await dialog.getByLabel('Longitude column').selectOption('b');
    await dialog.getByLabel('Download as').selectOption('Excel');
    await dialog.getByLabel('Add the probability').check();
    const [download] = await Promise.all([page.waitForEvent('download'), press('Label and download')]);
    expect(download.suggestedFilename()).toBe('homes-labeled.xlsx');
    const labeled = await readDataset(await download.path(), { latColumn: 'a', lonColumn: 'b' });
    expect(labeled.labels('knn_label')).toEqual(['cafe', 'bar']);
    expect(Math.min(...labeled.numbers('knn_probability'))).toBeGreaterThan(0.5);
    await sees('Labeled 2 of 2 rows.');
  },
  REFUSED,
);

testInBrowser(
  'a file that is too long for the public is labeled once the key is given',
  async (page) => {
    const serving = [tempFile('shops.csv', SHOPS), '--label', 'kind', '--public-read'];
    const { dialog, drop, press, sees } = await open(page, serving, { env: { NEARMOST_API_KEY: 'sesame' } });
    await expect.poll(() => page.inputValue('#label'), { timeout: 10_000 }).toBe('kind');
    await drop({ 'homes.csv': `lat,lon\n${'1,2\n'.repeat(10_001)}` });
    await page.fill('#key', 'sesame');
    await page.press('#key', 'Enter');
    await sees('The map shows a sample');
    await dialog.getByText('Label these locations').click();
    await press('Label and download');
    await sees('Labeled 10,001 of 10,001 rows.');
  },
  REFUSED,
);

testInBrowser(
  'the key opens what is not public, a wrong one can be given up, and only a stored collection offers removal',
  async (page) => {
    const serving = [tempFile('shops.csv', SHOPS), '--public', 'shops'];
    const { server } = await open(page, serving, { env: { NEARMOST_API_KEY: 'sesame' } });
    await server.fetch('/collections/vans', { method: 'PUT', headers: { authorization: 'Bearer sesame' } });
    const offered = () => page.locator('#collection option').allTextContents();
    await soon(offered).toEqual(['shops']);
    expect(await page.isVisible('#remove')).toBe(false);

    await page.click('#enter-key');
    await enter(page, '#key', 'wrong');
    await page.getByText('The server refused that key.').waitFor();
    await page.click('#key-cancel');
    await soon(() => listed(page)).toHaveLength(4);
    await soon(() => stateOf(page)).toBe('current');

    await page.click('#enter-key');
    await enter(page, '#key', 'sesame');
    await soon(offered).toEqual(['shops', 'vans']);
    await page.selectOption('#collection', 'vans');
    await page.locator('#remove').waitFor();
  },
  /status of 401/,
);
