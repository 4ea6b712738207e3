import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readDataset } from '../../src/node.ts';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';

const fileOf = (text) => tempFile('my places.txt', `${text.replaceAll(' / ', '\n')}\n`);
const read = (text, options = {}) => readDataset(fileOf(text), options);
const pairsOf = ({ points }) => Array.from(points.lat, (lat, row) => [lat, points.lon[row]]);

describe('headers', () => {
  test.each(['Pop (2010)', 'temp (2m)', 'depth (0-5cm)', '2020-01-01', '0.5', '10%', '1-5'])(
    'a row that names latitude and longitude is one, beside %s',
    async (name) => {
      const places = await read(`name,${name},lat,lon / a,5,48.1,11.5 / b,7,48.2,11.6`);
      expect([places.size, places.file.columns[1]]).toEqual([2, name]);
      expect((await read(`Title / lat,lon,${name},${name},${name} / 48.1,11.5,1,2,3`)).size).toBe(1);
    },
  );

  test('a bracket in a name is no geometry', async () => {
    expect((await read('wkt,Pop (2010) / POINT (1 2),5')).file.columns).toEqual(['wkt', 'Pop (2010)']);
  });

  test('places named like coordinates are data', async () => {
    expect((await read('Long Beach,Lat Krabang,13.7,100.7 / Bang Na,Bangkok,13.6,100.6')).size).toBe(2);
  });
});

describe('empty coordinates', () => {
  test.each([
    ['id,lat,lon / a,37.1,-3.6 / b,, / c,,', 1, 2],
    ['id,lat,lon / 1,NA,NA / 2,37.1, / 3,,-3.6 / 4,37.1,-3.6', 1, 3],
    ['id,wkt / a,POINT EMPTY / b, / c,POINT EMPTY / d,POINT (1 2)', 1, 3],
    ['{"lat":null,"lon":null} / {"n":1} / {"lat":1,"lon":2}', 1, 2],
    ['A,47.5,8.25 / B,36.1,15.15 / C,33.9,11.18 / D,, / E,, / F,, / G,3.1,111.5', 4, 3],
    [`${'D,, / '.repeat(30)}A,47.5,8.25 / G,3.1,111.5${' / E,,'.repeat(70)}`, 2, 100],
    [`id,lat,lon / ${'a,, / '.repeat(80_000)}b,1.5,2.5`, 1, 80_000],
    [`id,geom / ${'a, / '.repeat(80_000)}b,POINT (1 2)`, 1, 80_000],
    [`id,position,wkt / ${'a,, / '.repeat(80_000)}b,,POINT (1 2)`, 1, 80_000],
  ])('never make a file unusable %#', async (text, size, skipped) => {
    const places = await read(text);
    expect([places.size, places.skipped.count]).toEqual([size, skipped]);
  });

  test.each(['a,37.1,-3.6 / b,, / c,,', 'b,, / c,,'])('nor the queries %s', async (rows) => {
    const { code, stdout } = await nearmost(['nearest', fileOf('lat,lon / 1,2'), fileOf(`id,lat,lon / ${rows}`)]);
    expect([code, stdout.match(/no coordinates/g)?.length]).toEqual([0, 2]);
  });

  test('nor hide what is wrong with the other rows', async () => {
    const empty = ' / ,,a'.repeat(50);
    await expect(read(`lat,lon,n${empty}`)).rejects.toThrow(/every row lacks its coordinates/);
    await expect(read(`lat,lon,n${empty} / 120,30,a`)).rejects.toThrow(/swapped/);
    await expect(read(`lat,lon,n${empty} / x,y,a / x,y,a / 1,2,a`)).rejects.toThrow(/line 52: latitude "x"/);
  });
});

describe("each row's own pair", () => {
  test.each([1, 30_000])('Overpass, with a way after %i nodes', async (count) => {
    const nodes = Array.from({ length: count }, (_, id) => ({
      type: 'node',
      id,
      lat: 1.5,
      lon: 2.5,
      tags: { a: 'b' },
    }));
    const way = { type: 'way', id: count, center: { lat: 3.5, lon: 4.5 }, nodes: [1, 2, 3], tags: { a: 'c' } };
    const pairs = pairsOf(await read(JSON.stringify({ version: 0.6, elements: [...nodes, way] }, null, 1)));
    expect([pairs.length, pairs[0], pairs.at(-1)]).toEqual([count + 1, [1.5, 2.5], [3.5, 4.5]]);
  });

  test('columns that no row fills both of', async () => {
    const places = await read('lat,lon,center.lat,center.lon / 1.5,2.5,, / ,,3.5,4.5');
    expect(pairsOf(places).flat()).toEqual([1.5, 2.5, 3.5, 4.5]);
    expect(places.notes[0]).toMatch(/where those are empty, latitude from "center.lat"/);
  });
});

describe('notations', () => {
  test.each([
    ['412030N;021015E', 41 + 20.5 / 60, 2 + 10.25 / 60],
    ['412030,6S;1021015W', -(41 + 20.51 / 60), -(102 + 10.25 / 60)],
    ['4120N;0210E', 41 + 20 / 60, 2 + 10 / 60],
    ['(23.5);46,25-', -23.5, -46.25],
  ])('%s', async (cells, lat, lon) => {
    expect(pairsOf(await read(`id;lat;long / s1;${cells}`))).toEqual([
      [expect.closeTo(lat, 9), expect.closeTo(lon, 9)],
    ]);
  });

  test.each([
    ['417030N;021015E', 'latitude "417030N" is not'],
    ['12030N;021015E', 'latitude "12030N" is not'],
    ['412030N;21015E', 'longitude "21015E" is not'],
  ])('%s is quoted', (cells, message) => expect(read(`id;lat;long / s1;${cells}`)).rejects.toThrow(message));

  test.each([
    ['geo_point / POINT (11.5 48.25)', [], ', longitude first'],
    ['geo_point / POINT (11.5 48.25)', ['--axis-order', 'lat,lon'], ', longitude first'],
    ['geo_point / "48.25, 11.5"', [], ', latitude first'],
    ['geo_point / 11.5E 48.25N', [], ''],
  ])('inspect says how it read %s', async (text, flags, order) => {
    const { stdout } = await nearmost(['inspect', fileOf(text), '--format', 'json', ...flags]);
    expect(JSON.parse(stdout)).toMatchObject({
      coordinates: `points from "geo_point"${order}`,
      first: { lat: 48.25, lon: 11.5 },
    });
  });
});

describe('cures', () => {
  const refusalOf = (path) =>
    readDataset(path).then(
      () => '',
      ({ message }) => message,
    );
  const feature = { type: 'Feature', properties: {}, geometry: { type: 'Point', coordinates: [300400, 202800] } };

  for (const text of [
    'name,Easting (m),Northing (m) / a,300400,202800',
    'name;x;y / a;300400,0;202800,0',
    'name,shape / a,POINT (300400 202800)',
    JSON.stringify({ type: 'FeatureCollection', features: [feature] }),
  ]) {
    test(`the option that is offered converts ${text}`, async () => {
      const path = fileOf(text);
      const [, crs] = /\{ crs: "(.+?)" \}/.exec(await refusalOf(path)) ?? [];
      const converted = await readDataset(path, { crs });
      expect(pairsOf(converted)).toEqual([[expect.closeTo(51.715, 3), expect.closeTo(-3.443, 3)]]);
    });
  }

  test("features names the file's own columns, and is offered only where it works", async () => {
    const path = fileOf('name,easting,northing / a,300400,202800');
    const [, features] = /\{ features: "(.+)" \}\./.exec(await refusalOf(path)) ?? [];
    expect([...(await readDataset(path, { features })).points.data]).toEqual([300400, 202800]);
    expect(await refusalOf(fileOf(JSON.stringify(feature)))).toMatch(/^(?!.*features:).*projected/);
    const { stderr } = await nearmost(['nearest', fileOf('lat,lon / 1,2'), path]);
    expect(stderr).toMatch(/^(?!.*features).*projected/s);
    const stored = await nearmost(['import', path, '--collection', 'a', '--data-dir', join(dirname(path), 'store')]);
    expect(stored.stderr).toMatch(/^(?!.*features).*projected/s);
  });

  test('axisOrder is not offered for WKT, which it does not change', async () => {
    expect(await refusalOf(fileOf('geo_point / POINT (30 120)'))).toMatch(/A geometry puts the longitude first/);
  });
});
