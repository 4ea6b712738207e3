import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';

const CSV = 'id,lat,lon,Kind,size,code\n1,0,0,port,9,007\n2,1,0,town,100,7\n3,2,0,port,20,8\n42,3,0,town,,9\n';
const AT = ['--lat', '0', '--lon', '0', '--format', 'csv'];
const run = (command, ...args) => nearmost([command, tempFile('places.csv', CSV), ...AT, ...args]);
const column = (csv, name) => {
  const [header, ...rows] = csv
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));
  return rows.map((row) => row[header.findIndex((title) => title.endsWith(name))]);
};

test.each([
  [['size > 10'], ['7', '8']],
  [["size > '10'", "kind = 'port'"], ['8']],
  [['code = 7'], ['7']],
  [["code = '007'"], ['007']],
  [['id = 42 AND size IS NULL'], ['9']],
  [['lat >= 2'], ['8', '9']],
  [['size < 0'], []],
])('nearest with %j', async (filters, codes) => {
  const { code, stdout, stderr } = await run('nearest', '-k', '2', ...filters.flatMap((text) => ['--filter', text]));
  expect([code, column(stdout, 'code')]).toEqual([0, codes]);
  expect(stderr).toContain(`${codes.length} of 4 places pass`);
});

test('classify and estimate filter on columns that they would not otherwise hold', async () => {
  const classified = await run('classify', '--label', 'Kind', '-k', '1', '--filter', 'size >= 100 AND lat > 0');
  expect(column(classified.stdout, 'label')).toEqual(['town']);
  const estimated = await run('estimate', '--value', 'size', '--filter', "Kind = 'town'");
  expect(column(estimated.stdout, 'value')).toEqual(['100']);
  expect(estimated.stderr).toContain('left out 1 of 2');
});

test('nested properties, lists and ids of GeoJSON', async () => {
  const features = [
    { tags: ['a'], at: { city: 'X' } },
    { tags: ['a', 'b'], at: { city: 'Y' } },
  ].map((properties, i) => {
    return { type: 'Feature', id: `f${i}`, geometry: { type: 'Point', coordinates: [i, i] }, properties };
  });
  const path = tempFile('places.geojson', JSON.stringify({ type: 'FeatureCollection', features }));
  const filter = "A_CONTAINS(tags, ('b')) AND at.city = 'Y' AND id = 'f1'";
  const { stdout } = await nearmost(['classify', path, ...AT, '--label', 'at.city', '-k', '1', '--filter', filter]);
  expect(column(stdout, 'label')).toEqual(['Y']);
});

test.each([
  ['sise > 1', /no column "sise" for --filter. Did you mean "size"/],
  ['Kind = DE', /--filter\. To compare "Kind" with text, write 'DE' in single quotes\. The columns/],
  ['size == 1', /character 6.*Write =/s],
  ['size < 0', /no place that passes the filter/],
])('%s is an error', async (filter, message) => {
  const { code, stdout, stderr } = await run('classify', '--label', 'Kind', '--filter', filter);
  expect([code > 0, stdout]).toEqual([true, '']);
  expect(stderr).toMatch(message);
});
