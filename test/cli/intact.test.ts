import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';

const classify = (input, ...flags) =>
  nearmost(['classify', tempFile('a.csv', 'lat,lon,zone\n1,2,a\n'), '-', '--label', 'zone', ...flags], { input });

test('blank and repeated headings come out as they went in', async () => {
  const { stdout } = await classify(',lat,lon,note,note\n0,1.5,2.5,x,y\n');
  expect(stdout).toMatch(/^,lat,lon,note,note,knn_label,.*\n0,1.5,2.5,x,y,a,/);
});

test.each([
  ['{"lat":1,"lon":2}', '{"lat":3,"name":"cut sho'],
  ['{"lat":1,"lon":2}', '[5,6]'],
  ['["lat","lon"]\n[1,2]', '[3,"cut sho'],
])('a bad line after %s is kept in its note: %s', async (start, bad) => {
  const good = start.split('\n').at(-1);
  const { stdout } = await classify([start, good, bad, good].join('\n'), '--format', 'json');
  expect(JSON.parse(stdout).map((row) => row.knn_label ?? row.knn_note.split('it reads: ')[1])).toEqual([
    'a',
    'a',
    bad,
    'a',
  ]);
});
