import { expect, test } from 'vitest';
import { BallTree, evaluate, GeoIndex } from '../../src/index.ts';
import { matrixOf } from '../../src/report/confusion.ts';
import { renderReport } from '../../src/report/report.ts';
import { binErrors } from '../../src/report/rows.ts';
import { testInBrowser } from '../support/browser.ts';

const series = (length, at) => Array.from({ length }, (_, row) => at(row));
const line = (length, step, west = 10) => ({
  lat: series(length, () => -17),
  lon: series(length, (row) => west + row * step),
});
const basics = { title: 'Survey', command: 'nearmost classify', context: { target: 'kind', unit: 'metres' } };

function reportOn(places, truths, options = {}) {
  const targets = typeof truths[0] === 'number' ? { values: truths } : truths;
  const evaluation = evaluate(GeoIndex.from(places), targets, { k: [1, 3], ...options });
  return { ...basics, evaluation, places, truths };
}

const open = async (page, report) => page.setContent(await renderReport(report));
const texts = (page, selector) => page.locator(selector).allTextContents();
const mapDots = (page) =>
  page.$$eval('#map circle', (dots) => dots.map((dot) => dot.cx.baseVal.value).sort((a, b) => a - b));

testInBrowser('labels, ids and names stay text, and nothing is requested', async (page) => {
  const names = ['</script><b>x', '<!--<script>', `"'&amp;$&`, '__proto__'];
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  const report = reportOn(
    line(40, 0.01),
    series(40, (row) => names[Math.floor(row / 10)]),
  );
  const context = { target: names[0], unit: 'metres' };
  await open(page, { ...report, context, title: '</title><b>', command: names[1], ids: () => names[0] });
  expect(await page.title()).toBe('</title><b>');
  expect(await texts(page, 'code')).toEqual([names[1]]);
  expect(await page.textContent('main')).toContain(`always answering "${names[0]}"`);
  expect((await texts(page, '#labels td:first-child')).sort()).toEqual(names.toSorted());
  expect((await texts(page, '#matrix [aria-label="y-axis tick label"] text')).sort()).toEqual(names.toSorted());
  expect(await page.locator('b:not(.legend b)').count()).toBe(0);
  expect(requests).toEqual([]);
  expect(await page.getAttribute('meta[http-equiv]', 'content')).toMatch(/^default-src 'none'; script-src 'sha256-/);
  expect(await page.textContent('details')).toMatch(/@observablehq\/plot[\s\S]*Permission to use[\s\S]*world-atlas/);
});

testInBrowser('the matrix shows the counts, and vectors get no map', async (page) => {
  const truths = ['a', 'a', 'a', 'b', 'b', 'b', null];
  const evaluation = evaluate(BallTree.from([[0], [1], [2], [4], [10], [11], [12]]), truths, { k: 1 });
  await open(page, { ...basics, context: { target: 'kind', unit: 'plain' }, evaluation, truths });
  expect(await texts(page, '#matrix [aria-label="text"] text')).toEqual(['3', '2', '1']);
  expect(await texts(page, '#labels tbody tr:last-child td')).toEqual(['b', '3*', '100.0%', '66.7%', '80.0%']);
  expect((await texts(page, 'dd')).slice(0, 2)).toEqual(['83.3%', 'baseline 50.0%']);
  expect(await page.locator('#map, #outline').count()).toBe(0);
});

testInBrowser('any of 200 labels can be read in the matrix and the table', async (page) => {
  await open(
    page,
    reportOn(
      line(1000, 0.01),
      series(1000, (row) => `zone ${Math.floor(row / 5)}`),
    ),
  );
  const rows = () => texts(page, '#matrix [aria-label="y-axis tick label"] text');
  expect(await rows()).toHaveLength(30);
  await page.click('#matrix canvas', { position: { x: 295, y: 295 } });
  expect(await page.textContent('#matrix output')).toBe('Labels 171 to 200 of 200');
  await page.selectOption('#matrix select', { label: 'zone 177' });
  expect((await rows())[0]).toBe('zone 177');
  await page.fill('#labels input', 'zone 177');
  expect(await texts(page, '#labels td:first-child')).toEqual(['zone 177']);
});

testInBrowser('places across 180° lie side by side, and the map zooms and moves', async (page) => {
  const places = { lat: [-17, -17, -17, -17], lon: [179.97, 179.99, -179.99, 180.03] };
  await open(page, reportOn(places, [1, 2, 4, 8], { queries: line(3, 1, 170) }));
  const xs = await mapDots(page);
  for (const i of [1, 2, 3]) expect((xs[i] - xs[i - 1]) / (xs[3] - xs[0])).toBeCloseTo(1 / 3, 2);
  expect(xs[3] - xs[0]).toBeGreaterThan(800);
  expect(await page.locator('#errors svg').count()).toBe(2);
  expect(await page.textContent('.warning')).toContain('100.0% of the queries lie far beyond');

  await page.click('text=Zoom out');
  const far = await mapDots(page);
  expect((xs[3] - xs[0]) / (far[3] - far[0])).toBeCloseTo(2.5, 2);
  await page.dragAndDrop('.map', '.map', { sourcePosition: { x: 100, y: 99 }, targetPosition: { x: 150, y: 99 } });
  expect((await mapDots(page))[0] - far[0]).toBeCloseTo(50, 0);
  await page.dblclick('.map', { position: { x: 510, y: 250 } });
  expect((await mapDots(page))[0]).toBeCloseTo(xs[0], 0);
});

testInBrowser('a town with a stray place can be brought into view', async (page) => {
  const town = line(40, 0.001, 120);
  const places = { lat: [...town.lat, 0], lon: [...town.lon, 0] };
  await open(
    page,
    reportOn(
      places,
      series(41, (row) => `${row % 2}`),
    ),
  );
  await page.click('text=Zoom to most places');
  const xs = await mapDots(page);
  expect(xs[30] - xs[10]).toBeGreaterThan(400);
});

for (const truths of [
  ['a', 'a', 'a'],
  [5, 5, 5],
]) {
  testInBrowser(`draws ${truths} on one spot, and partly unanswered`, async (page) => {
    await open(page, reportOn(line(3, 0), truths));
    expect(await mapDots(page)).toEqual([460, 460, 460]);
    await page.goto('about:blank');
    await open(page, reportOn({ lat: [0, 0, 50], lon: [0, 0.001, 0] }, truths, { maxDistance: 1000 }));
    expect(await page.textContent('#map .legend')).toContain('no answer');
    expect(await page.innerHTML('main')).not.toMatch(/NaN|undefined/);
    await page.goto('about:blank');
    await open(page, reportOn(line(3, 0), truths, { buffer: 10 }));
    expect(await page.textContent('.verdict')).toContain('No row had a neighbor left');
  });
}

for (const [kind, truthOf] of Object.entries({
  labels: (row) => `a long name ${row >> 4}`,
  values: (row) => 1e5 * Math.sin(row / 9),
})) {
  testInBrowser(`on a phone, every chart of ${kind} is whole and of full size`, async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    await open(page, reportOn(line(320, 0.01), series(320, truthOf), { queries: line(50, 0.09), calibration: true }));
    expect(await page.textContent('.verdict')).toMatch(/^Expect/);
    expect(await page.locator('#promise svg').count()).toBe(2);
    expect(await page.innerHTML('main')).not.toMatch(/NaN|undefined/);
    const widths = await page.$$eval('figure > svg, figure div > svg', (all) =>
      all.map((svg) => svg.viewBox.baseVal.width),
    );
    expect(Math.max(...widths)).toBeLessThanOrEqual(350.01);
    expect(
      await page.$$eval('html, figure', (all) => all.filter((one) => one.scrollWidth > one.clientWidth).length),
    ).toBe(0);
  });
}

test('many rows and labels make a small page that says what it leaves out', async () => {
  const report = reportOn(
    line(100_000, 0.001),
    series(100_000, (row) => `zone ${(row * 7919) % 10_000}`),
  );
  const page = await renderReport(report);
  expect(page.length).toBeLessThan(2_500_000);
  expect(page).toContain('an even sample of 6,000 of the 100,000 mistakes');
  expect(page).toContain('the 300 of 10,000 labels');
  const { labels, cells } = matrixOf(report.evaluation);
  const sums = labels.map(() => 0);
  for (const [actual, , rows] of cells) sums[actual] += rows;
  expect(sums).toEqual(labels.map(({ rows }) => rows));
});

test('the bins count every error, an extreme one at the edge', () => {
  const bins = binErrors(Float64Array.from([...series(999, (row) => (row % 3) - 1), 1e9, Number.NaN]));
  expect([bins[0].rows, bins[25].rows, bins[50].rows]).toEqual([333, 333, 334]);
});
