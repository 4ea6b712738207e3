import { describe, expect, test } from 'vitest';
import { draftsOf } from '../../src/collection/file.ts';
import { readDataset } from '../../src/io/load.ts';
import { plainDecimal } from '../../src/table/numbers.ts';
import { tempFile } from '../support/files.ts';

const read = (text, options = {}) => readDataset(tempFile('a.txt', text), options);
const features = (geometries, more = {}) =>
  JSON.stringify({
    type: 'FeatureCollection',
    ...more,
    features: geometries.map((geometry) => ({ type: 'Feature', geometry, properties: {} })),
  });
const point = (...coordinates) => ({ type: 'Point', coordinates });

async function expectFirst(text, lat, lon, options = {}) {
  const { points } = await read(text, options);
  expect(points).toMatchObject({ lat: { 0: expect.closeTo(lat, 9) }, lon: { 0: expect.closeTo(lon, 9) } });
}

describe('finding the coordinates', () => {
  test.each([
    'Latitude,LONGITUDE',
    'stop_lat,stop_lon',
    'decimalLatitude,decimalLongitude',
    'GPSLatitude,GPSLongitude',
    'INTPTLAT,INTPTLONG',
    'Y,X',
    'POINT_Y,POINT_X',
    'Lat (°N),Long (°E)',
    'Breitengrad,Längengrad',
    'Latitud,Longitud',
    '纬度,经度',
    '소재지위도,소재지경도',
    'Широта,Долгота',
  ])('under %s', (header) => expectFirst(`name,${header}\na,48.25,11.5\n`, 48.25, 11.5));

  test.each([
    ['n;lat;lon\na;48,25;11,5', 48.25, 11.5],
    ['lat;lon\n-0°30′00″;12°15′36″E', -0.5, 12.26],
    ['lat;lon\n\u221248.25\u200e;1.15E1', -48.25, 11.5],
    ['lat;lon\nS 33 30.0;70d15m00sW', -33.5, -70.25],
    ['latitud;longitud\n40.5 N;3.5 O', 40.5, -3.5],
    ['Breite;Länge\n48,5 N;11,5 O', 48.5, 11.5],
    ['lat,Longitude (°W)\n40.5,73.5', 40.5, -73.5],
    ['latitudeE7,longitudeE7\n482500000,115000000', 48.25, 11.5],
    ['lat_deg,lat_min,lat_dir,lon_deg,lon_min,lon_dir\n33,30,S,70,15,W', -33.5, -70.25],
    ['\ufeffid,platform, Latitude, Longitude\n1,2,48.25,11.5', 48.25, 11.5],
    ['n,shape\na,SRID=4326;POINT Z (11.5 48.25 500)\nb,POINT(1 2)', 48.25, 11.5],
    ['n,geom\na,0101000020E6100000000000000000F03F0000000000000040', 2, 1],
    ['n,g\na,"{""type"":""Point"",""coordinates"":[11.5,48.25]}"', 48.25, 11.5],
    ['n,lat_lng\na,"(48.25, 11.5)"', 48.25, 11.5],
    ['n,location\na,"-122.5 37.25"', 37.25, -122.5],
    ['n;where\na;48°15′N 11°30′W', 48.25, -11.5],
    ['lat_dms,lon_dms,lat,lon\n48°15′N,11°30′E,48.2512,11.5034', 48.2512, 11.5034],
    ['Latitude,Longitude,Lat (deg),Lon (deg)\n481500000,113000000,48.25,11.5', 48.25, 11.5],
    ['lat,lon\n403000N,07915.0W', 40.5, -79.25],
    ['lat,lon,lat_error,lon_error\n48.25,11.5,0.1,0.2', 48.25, 11.5],
    ['x,y,lat,lon\n3,4,48.25,11.5', 48.25, 11.5],
    ['-18.1,178.4', -18.1, 178.4],
    ['{"location":{"latitude":48.25,"longitude":191.5}}', 48.25, -168.5],
    [features([{ type: 'MultiPoint', coordinates: [[11.5, 48.25, 9]] }]), 48.25, 11.5],
  ])('in %j', (text, lat, lon) => expectFirst(`${text}\n`, lat, lon));

  test.each([
    ['48.2,11.5', /latColumn: "1"/],
    ['lat,lon\n120,30\n121,31\n20,30', /swapped/],
    [`lat,lon\n${'2.3,48.8\n2.4,48.9\n139.7,35.6\n'.repeat(5)}`, /swapped/],
    [`lat,lon\n${'2.3,48.8\n'.repeat(40_000)}${'139.7,35.6\n'.repeat(4000)}`, /swapped/],
    ['x,y\n181072,333611', /projected/],
    [features([point(1, 2)], { crs: { type: 'name', properties: { name: 'EPSG:3857' } } }), /3857/],
    ['n,wkt\na,SRID=99999;POINT(1 2)', /99999/],
    ['n,lat,lon\na,north,3', /"north"/],
    ['n,lat,lon\na,40 N,3 O', /east .* or west/],
    ['n,coords\na,"48.2, 11.5"', /axisOrder/],
    ['pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n48.1,11.5,48.2,11.6', /latColumn: "dropoff_lat"/],
    ['name,platform\na,1', /found no latitude/],
  ])('refusal %#', (text, message) => expect(read(`${text}\n`)).rejects.toThrow(message));

  test('options settle what is ambiguous', async () => {
    await expectFirst('48.2,11.5\n', 11.5, 48.2, { latColumn: '2', lonColumn: '1' });
    await expectFirst('n,coords\na,"48.2, 11.5"\n', 48.2, 11.5, { axisOrder: 'lat,lon' });
    await expect(read('north,east\n1,2\n', { latColumn: 'nroth' })).rejects.toThrow('Did you mean "north"?');
  });

  test('pairs that part ways after the sample are reported', async () => {
    const { skipped } = await read(`a_lat,a_lon,b_lat,b_lon\n${'1.5,2.5,1.5,2.5\n'.repeat(40_000)}1.5,2.5,7.5,8.5\n`);
    expect(skipped.first).toEqual([{ line: 40_002, cause: expect.stringContaining('another') }]);
  });

  test('a plain decimal is read as Number reads it', () => {
    for (let i = 1; i < 5000; i++) {
      const text = (Math.sin(i) * 180).toFixed(i % 18);
      expect(plainDecimal(text)).toBe(Number(text));
    }
  });
});

describe('rows', () => {
  const text = 'n,lat,lon\na,,\nb,0,0\nc,120,5\nd,1,2\ne,NA,-\nf,3,4\ng,5,6\n';

  test('unusable ones are reported by line, and the others keep their numbers', async () => {
    const places = await read(text);
    expect(places.labels('n')).toEqual(['b', 'd', 'f', 'g']);
    expect(places.skipped.first.map(({ line }) => line)).toEqual([2, 4, 6]);
    expect(places.id(1)).toBe('4');
    await expect(read(text, { strict: true })).rejects.toThrow('line 2');
  });

  test('a null geometry and a polygon are skipped', async () => {
    const places = await read(features([point(1, 2, 3), null, { type: 'Polygon', coordinates: [] }, point(3, 4)]));
    expect([places.size, places.skipped.count]).toEqual([2, 2]);
  });

  test('ids stay text, repeated or not, and an unsafe number is never rounded', async () => {
    const ids = ['007', '7', '7', '9007199254740992', '9007199254740993'];
    const places = await read(`id,lat,lon\n${ids.map((id) => `${id},1,2\n`).join('')}`);
    expect(ids.map((_, row) => places.id(row))).toEqual(ids);
    const record = '{"id":9007199254740993,"lat":1,"lon":2}';
    for (const json of [`[${record}]`, `${record}\n${record}\n`]) expect((await read(json)).id(0)).toBe(ids[4]);
    await expect(read('[{"id":9.007199254740993e15,"lat":1,"lon":2}]')).rejects.toThrow('too large');
  });

  test('a column is numeric only if all its filled cells are', async () => {
    const places = await read('lat,lon,zip,size,__proto__\n1,2,10,1.5,NA\n1,2,01,,x\n');
    expect(JSON.stringify(draftsOf(places)[0].properties)).toBe('{"zip":"10","size":1.5,"__proto__":"NA"}');
    expect([...places.numbers('size')]).toEqual([1.5, Number.NaN]);
    expect(() => places.numbers('__proto__')).toThrow('line 3');
  });
});

describe('vectors', () => {
  test('come from a range, names or a list', async () => {
    const points = { data: new Float64Array([1, 2, 3, 4]), dimensions: 2 };
    expect((await read('1,2,7\n3,4,8\n', { features: '1-2' })).points).toEqual(points);
    expect((await read('a,b\n1,2\n0,0\n3,4\n', { features: 'a,B', metric: 'cosine' })).points).toEqual(points);
    expect((await read('{"v":[1,2]}\n{"v":[3,4]}\n', { features: 'v' })).points).toEqual(points);
  });

  test('need their columns named', async () => {
    await expect(read('a,b\n1,2\n', { metric: 'cosine' })).rejects.toThrow('`features`');
    await expect(read('a,b\n1,2\n', { features: '1-3' })).rejects.toThrow('1-2');
  });
});
