import { expect, test } from 'vitest';
import { readDataset } from '../../src/node.ts';
import { tempFile } from '../support/files.ts';

const BODY = 'name,lat,lon,zone\nEsso,10.5,1.25,a\nShell,20.25,2.5,b\nBP,30,4.5,a\n';

test.each([
  ['Total,60.75,8.25,3', [5]],
  ['Average:,20.25,2.75,a', [5]],
  ['Mean,20.3,2.8,a', [5]],
  ['TOTAL,45,7,', [5]],
  ['Total,60.75,8.25,\nAverage,20.25,2.75,', [5, 6]],
  ['Total,48.85,2.35,a', []],
  ['Total,48.85,2.35,a\nAral,1,2,b\nTotal,3,4,', []],
  ['Totana,20.25,2.75,', []],
])('after three places, %j skips the lines %j', async (end, lines) => {
  const dataset = await readDataset(tempFile('a.csv', `${BODY}${end}\n`), { keep: ['zone'] });
  expect(dataset.skipped.first.map(({ line }) => line)).toEqual(lines);
  const size = 3 + end.split('\n').length - lines.length;
  expect([dataset.size, dataset.points.lat.length, dataset.labels('zone').length]).toEqual([size, size, size]);
});
