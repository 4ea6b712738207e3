import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { haversine } from '../../src/geo/sphere.ts';
import { type Crs, findCrs } from '../../src/io/crs/crs.ts';
import { readDataset } from '../../src/io/load.ts';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';
import { times } from '../support/generators.ts';

/** By pyproj. `texts` spell the system out with no code: as Esri's WKT, GDAL's, WKT2 or PROJJSON. */
const SYSTEMS: { code: number; position: [number, number]; lon: number; lat: number; texts: string[] }[] = JSON.parse(
  readFileSync(new URL('../fixtures/formats/systems.json', import.meta.url), 'utf8'),
);
const ABERDARE = { lat: 51.71506, lon: -3.44308 };

const read = (text: string, options = {}) => readDataset(tempFile('places.txt', text), options);
const collection = (coordinates: number[][], name?: string, properties = {}) =>
  JSON.stringify({
    type: 'FeatureCollection',
    features: coordinates.map((at) => ({ type: 'Feature', properties, geometry: { type: 'Point', coordinates: at } })),
    crs: name && { type: 'name', properties: { name } },
  });

function expectAt(lon: number, lat: number, place = ABERDARE) {
  expect(haversine({ lat, lon }, place)).toBeLessThan(2);
}

test.each(SYSTEMS)(
  'converts EPSG:$code as PROJ does, however it is declared',
  ({ code, position, texts, ...place }) => {
    for (const text of [`EPSG:${code}`, `urn:ogc:def:crs:EPSG::${code}`, ...texts]) {
      expectAt(...((findCrs(text) as Crs).toDegrees(...position) as [number, number]), place);
    }
  },
);

test("a datum that no registry names goes by its own shift, and without one it can't be used", () => {
  const airy = (shift: string) =>
    `GEOGCS["Mine",DATUM["Mine",SPHEROID["Airy",6377563.396,299.3249646]${shift}],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]`;
  const shifted = findCrs(airy(',TOWGS84[446.448,-125.157,542.06,0.15,0.247,0.842,-20.489]')) as Crs;
  expect(shifted.toDegrees(-1, 52)).toEqual((findCrs('4277') as Crs).toDegrees(-1, 52));
  expect(findCrs(airy(''))).toMatch(/within 5 m.*datum Mine/);
});

describe('a file', () => {
  test.each([
    ['name,Easting,Northing\na,300400,202800', 'EPSG:27700'],
    ['x;y\n300400,0;202800,0', '27700'],
    ['x,y\n"300,400.0","202,800"', 'epsg:27700'],
    ['lat,lon,x,y\n1.5,2.5,300400,202800', 'EPSG:27700'],
    ['n,wkt\na,POINT (300400 202800)', 'EPSG:27700'],
    ['n,wkt\na,SRID=27700;POINT (300400 202800)', undefined],
    ['n,geom\na,0101000020346C000000000000C05512410000000080C10841', undefined],
    [collection([[300400, 202800]], 'urn:ogc:def:crs:EPSG::27700'), undefined],
    [collection([[300400, 202800]]), 'EPSG:27700'],
    [collection([[300400, 202800]], 'EPSG:3857'), 'EPSG:27700'],
    // The declaration comes long after the sample.
    [
      collection(
        times(20_000, () => [300400, 202800]),
        'EPSG:27700',
      ),
      undefined,
    ],
  ])('is converted, and says so %#', async (text, crs) => {
    const { points, notes } = await read(text, { crs });
    expectAt(points.lon.at(-1) as number, points.lat.at(-1) as number);
    expect(notes).toContain('converted from EPSG:27700 (OSGB36 / British National Grid) to WGS 84');
  });

  test('on the Dutch grid is converted', async () => {
    const { points } = await read('x,y\n181072,333611', { crs: 'EPSG:28992' });
    expectAt(points.lon[0], points.lat[0], { lat: 50.99156, lon: 5.75854 });
  });

  test.each([
    ['x,y\n300400,202800', undefined, /projected.*crs: "EPSG:27700"/],
    ['x,y\n300400,202800', 'EPSG:99999', /"EPSG:99999" is not a known system/],
    ['x,y\n300400,202800', 'EPSG:2385', /within 5 m.*Xian 1980.*ogr2ogr/],
    ['x,y\n500000,4400000', 'EPSG:26715', /North American Datum 1927 is not known to 5 m/],
    [collection([[500000, 4400000]], 'EPSG:26715'), undefined, /txt: \(500000, 4400000\) lies.*ogr2ogr.*with `crs`/],
    ['lat,lon\n51.7,-3.4', 'EPSG:27700', /look like degrees/],
    ['x,y\n5600000,3500000', 'EPSG:31467', /only when swapped.*latColumn: "x"/],
    ['x,y\n300400,202800', 'EPSG:2154', /far outside the area/],
    [collection([[2.3, 48.8]], 'EPSG:2154'), undefined, /look like degrees.*EPSG:4326/],
  ])('is refused with the cause %#', (text, crs, message) => expect(read(text, { crs })).rejects.toThrow(message));

  test('reports a row that is no place', async () => {
    const { size, skipped } = await read('x,y\n300400,202800\n300400,202801\nabc,1\n1,', { crs: 'EPSG:27700' });
    expect([size, ...skipped.first.map(({ cause }) => cause)]).toEqual([
      2,
      'easting "abc" is not a number',
      'no northing',
    ]);
  });
});

describe('the command', () => {
  const nearest = (queries: string, ...flags: string[]) =>
    nearmost(['nearest', tempFile('a.csv', 'lat,lon\n51.71506,-3.44308'), tempFile('b.txt', queries), '-k1', ...flags]);

  test("converts queries in worker threads, and keeps a CSV's own cells", async () => {
    const rows = `x,y,pad\n${`300400,202800,${'a'.repeat(100)}\n`.repeat(50_000)}`;
    const { stdout } = await nearest(rows, '--query-crs', 'EPSG:27700', '--threads', '2', '--max-distance', '2');
    const lines = new Set(stdout.trim().split('\n').slice(1));
    expect([...lines]).toEqual([expect.stringMatching(/^300400,202800,a+,1,1,[01]\.\d+,/)]);
  });

  test.each([
    ['x,y\n300400,202800', ['--query-crs', 'EPSG:27700']],
    [collection([[300400, 202800]], 'EPSG:27700'), []],
    [
      collection([[300400, 202800]], 'EPSG:27700', { a: 1, b: 2 }),
      ['--query-lat-column', 'a', '--query-lon-column', 'b'],
    ],
  ])('writes GeoJSON in WGS 84 %#', async (queries, flags) => {
    const { stdout } = await nearest(queries, ...flags, '--format', 'geojson');
    expectAt(...(JSON.parse(stdout).features[0].geometry.coordinates as [number, number]));
  });
});
