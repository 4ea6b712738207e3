// The library, the command and the service, on the same untidy file.
import { expect, test } from 'vitest';
import { GeoIndex, KnnClassifier, KnnRegressor } from '../src/index.ts';
import { draftsOf, fileCollection, readDataset } from '../src/node.ts';
import { place, startApi } from './support/api.ts';
import { nearmost } from './support/cli.ts';
import { tempFile } from './support/files.ts';

const POINT = { lat: 0, lon: 0 };
const AT = ['--lat', '0', '--lon', '0', '-k', '3', '--format', 'json'];

/** The nearest place comes first. */
const fileOf = (cells) =>
  tempFile('a.csv', `lat;lon;country_code\n${cells.map((cell, row) => `${row + 1};1;${cell}\n`).join('')}`);

async function serve(path, label?) {
  const dataset = await readDataset(path);
  const api = await startApi({ files: [await fileCollection('file', dataset, { label })] });
  const drafts = draftsOf(dataset, undefined, label);
  await api.fill(
    'live',
    drafts.map(({ id, lat, lon, properties }) => place(id, lat, lon, properties)),
  );
  const ask = (name, query) => api.get(`/collections/${name}/${query}&lat=0&lon=0&k=3`);
  return { dataset, index: GeoIndex.from(dataset.points), ask };
}

test.each([
  [['b', ' a', '  ', 'a '], 'a'],
  [['NA', '', 'NA', 'ZA'], 'NA'],
  [['1.1', '1.10', '1.10'], '1.10'],
  [['7', '007', '007'], '007'],
])('the labels %j elect %s everywhere', async (cells, label) => {
  const path = fileOf(cells);
  const { dataset, index, ask } = await serve(path, 'country_code');
  const [row] = JSON.parse((await nearmost(['classify', path, '--label', 'country_code', ...AT])).stdout);
  const answers = [
    new KnnClassifier(index, dataset.labels('country_code'), { k: 3 }).predict(POINT),
    { label: row.knn_label, confidence: row.knn_confidence },
    await ask('file', 'classify?label=country_code'),
    await ask('live', 'classify?label=country_code'),
  ];
  for (const answer of answers) expect(answer).toMatchObject({ label, confidence: expect.closeTo(2 / 3, 3) });
});

test.each([
  [['3', 'NA', ' 6 ', '-', '', '9', '100'], 6],
  [['1,5', 'n/a', '2,5', '2 000'], 668],
])('the values %j average %d everywhere', async (cells, value) => {
  const path = fileOf(cells);
  const { dataset, index, ask } = await serve(path);
  const [row] = JSON.parse((await nearmost(['estimate', path, '--value', 'country_code', ...AT])).stdout);
  const answers = [
    new KnnRegressor(index, dataset.numbers('country_code'), { k: 3 }).predict(POINT).value,
    row.knn_value,
    (await ask('file', 'estimate?value=country_code')).value,
    (await ask('live', 'estimate?value=country_code')).value,
  ];
  for (const answer of answers) expect(answer).toBeCloseTo(value, 9);
});

test.each([
  ['country_code', 1, '"country_code" is "many"'],
  ['contry', 2, 'Did you mean "country_code"?'],
])('the value %s is refused everywhere, in the same words', async (name, code, words) => {
  const path = fileOf(['1', 'many', '3']);
  const { dataset, ask } = await serve(path);
  const message = expect.stringContaining(words);
  expect(() => dataset.numbers(name)).toThrow(words);
  expect(await nearmost(['estimate', path, '--value', name, ...AT])).toMatchObject({ code, stderr: message });
  expect(await ask('file', `estimate?value=${name}`)).toMatchObject({ status: 400, detail: message });
});
