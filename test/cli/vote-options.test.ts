import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BallTree, fitScale, KnnClassifier } from '../../src/index.ts';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';
import { times } from '../support/generators.ts';
import { startServer } from '../support/server.ts';

const vectorAt = (i) => [Math.sin(i), 900 * Math.sin(i * 2.3), Math.cos(i * 0.7)];
const labels = times(200, (i) => ['a', 'a', 'b', 'a', 'c', null, 'a'][i % 7]);
// Unlabeled rows lie far out, so a scale that was fitted on them too would give other answers.
const vectors = labels.map((label, i) => vectorAt(i).map((value, j) => (label || j ? value : value * 50)));
const queries = times(30, (i) => vectorAt(i + 0.5));
const placesFile = () =>
  tempFile('wines.csv', `x,y,z,kind,lot\n${vectors.map((v, i) => `${v},${labels[i] ?? ''},${i % 3}\n`).join('')}`);

test.each([
  ['standard', 'euclidean'],
  ['minmax', 'cosine'],
])('the library, the command and the service agree: %s, %s', async (scaling, metric) => {
  const rules = { k: 7, classWeights: 'balanced', minConfidence: 0.5 };
  const tree = BallTree.from(vectors, { metric, scale: fitScale(vectors, scaling, (row) => labels[row] !== null) });
  const model = new KnnClassifier(tree, labels, { ...rules, filter: (row) => row % 3 === 1 });
  const brief = ({ label, confidence, neighbors }) => [label, confidence, neighbors[0].distance];
  const expected = queries.map((query) => brief(model.predict(query)));
  const answered = expected.filter(([label]) => label !== null).length;
  expect(answered % queries.length).toBeGreaterThan(0);

  const shared = [placesFile(), '--features', 'x,y,z', '--label', 'kind', '--scale', scaling, '--metric', metric];
  const flags = '-k 7 --class-weights balanced --min-confidence 0.5 --filter lot=1 --format json'.split(' ');
  const { stdout, stderr } = await nearmost(['classify', ...shared, '-', ...flags], {
    input: `x,y,z\n${queries.join('\n')}\n`,
  });
  const rows = JSON.parse(stdout);
  expect(rows.map((row) => [row.knn_label, row.knn_confidence, row.knn_distance])).toEqual(expected);
  expect(rows.map((row) => row.knn_note)).toEqual(expected.map(([label]) => (label ? null : 'confidence below 0.5')));
  expect(stderr).toContain(`labeled ${answered} of 30 rows`);

  const server = await startServer(shared);
  onTestFinished(() => server.stop());
  const path = '/collections/wines/classify';
  // An equality is looked up and measured item by item, while a range goes through the tree.
  for (const filter of ['lot = 1', 'lot > 0 AND lot < 2']) {
    const body = JSON.stringify({ ...rules, filter, points: queries });
    const batch = await server.fetch(path, { method: 'POST', body, headers: { 'content-type': 'application/json' } });
    expect((await batch.json()).results.map(brief)).toEqual(expected);
    const one = await server.fetch(`${path}?${new URLSearchParams({ ...rules, filter, vector: queries[0] })}`);
    expect(brief(await one.json())).toEqual(expected[0]);
  }
  expect((await server.fetch(`${path}?vector=1,2,3&minConfidence=80`)).status).toBe(400);
});

test('with cosine, the vector that has no direction is the one that scales to zeros', async () => {
  const places = tempFile('a.csv', 'x,y,kind\n0,0,low\n2,4,high\n');
  const flags = '--features x,y --label kind -k 1 --metric cosine --scale standard --format json'.split(' ');
  const { stdout } = await nearmost(['classify', places, '-', ...flags], { input: 'x,y\n0,0\n1,2\n3,3\n' });
  const answers = JSON.parse(stdout).map((row) => row.knn_label ?? row.knn_note);
  expect(answers).toEqual(['low', expect.stringContaining('scales to zeros'), 'high']);
});

test('a stored vector that scales to zeros is named by its line', async () => {
  const places = tempFile('a.csv', 'x,y,kind\n9,9,\n5,3,high\n1,2,low\n');
  const flags = '--features x,y --label kind --metric cosine --scale minmax'.split(' ');
  for (const command of [['classify', '--vector', '2,2'], ['evaluate'], ['serve', '--port', '0']]) {
    const { stderr } = await nearmost([...command, places, ...flags], { cwd: dirname(places) });
    expect(stderr).toContain('a.csv, line 4: a vector that scales to zeros');
  }
});

test('inspect points out the feature that drowns the others', async () => {
  const args = ['inspect', placesFile(), '--features', 'x,y,z'];
  expect((await nearmost(args)).stdout).toMatch(/"y".*--scale standard/);
  expect(JSON.parse((await nearmost([...args, '--format', 'json'])).stdout).drowningFeature.name).toBe('y');
});

test('a feature that drowns the others is named by its position, where one column holds whole vectors', async () => {
  const lines = times(50, (i) => JSON.stringify({ vector: vectorAt(i), kind: 'ab'[i % 2] }));
  const file = [tempFile('lists.ndjson', lines.join('\n')), '--features', 'vector'];
  expect((await nearmost(['inspect', ...file])).stdout).toContain('at position 1 of "vector"');
  expect((await nearmost(['evaluate', ...file, '--label', 'kind'])).stderr).toContain('at position 1 of "vector"');
});

test.each([
  ['serve', '--scale', 'minmax'],
  ['nearest', 'a.csv', 'b.csv', '--scale', 'minmax'],
  ['classify', 'a.csv', 'b.csv', '--label', 'kind', '--min-confidence', '80'],
])('%s refuses an option that cannot apply', async (...args) => {
  expect(await nearmost(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(args.at(-2)) });
});
