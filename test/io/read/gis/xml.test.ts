import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { expectRefused, fixture, read } from '../read.ts';
import { geometries, HOLED, line, point, SHAPES, zip } from './samples.ts';

const kml = (body: string) =>
  `<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>Map</name>${body}</Document></kml>`;
const at = (coordinates: string) => `<Point><coordinates>${coordinates}</coordinates></Point>`;
const placemark = (body: string) => `<Placemark>${body}</Placemark>`;
const data = (values: Record<string, string>) => {
  const items = Object.entries(values).map(([name, value]) => `<Data name="${name}"><value>${value}</value></Data>`);
  return `<ExtendedData>${items.join('')}</ExtendedData>`;
};

describe('KML', () => {
  const FOLDERS = kml(`
    <Folder><name>Shops</name>
      ${placemark(`<name> Café &amp; bar </name>${data({ zip: '01234', size: '12', price: '1.10' })}${at('1,2')}`)}
      <Folder><name>Closed</name>
        ${placemark(`<description><![CDATA[<b>Gone</b>]]></description>${data({ zip: '12345', size: '' })}${at('3,4')}`)}
      </Folder>
    </Folder>
    ${placemark(`<TimeStamp><when>2024-05</when></TimeStamp>${data({ name: 'own' })}`)}`);

  test('every folder is read, with every field as it is spelled', async () => {
    const table = await read(FOLDERS, {}, 11);
    expect(table.columnsAtFirst.join()).toBe('feature_name,folder,zip,size,price,description,time,name,geometry');
    expect(table.cells).toEqual([
      ['Café & bar', 'Shops', '01234', 12, '1.10', null, null, null, point(1, 2)],
      [null, 'Closed', '12345', null, null, '<b>Gone</b>', null, null, point(3, 4)],
      [null, null, null, null, null, null, '2024-05', 'own', null],
    ]);
    expect((await read(FOLDERS, { sheet: 'shops' })).cells).toHaveLength(2);
    expect(geometries(await read(FOLDERS, { sheet: '2' }))).toEqual([point(3, 4)]);
    await expectRefused(read(FOLDERS, { sheet: 'Parks' }), /one of "Shops", "Closed"/);
  });

  test('it reads the same however it is encoded and packed', async () => {
    const { cells } = await read(FOLDERS);
    for (const content of [
      `\n<?xml version="1.0" encoding="UTF-16"?>\r\n<!-- <gpx> -->${FOLDERS}`,
      Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${FOLDERS}`, 'latin1'),
      Buffer.from(`\ufeff${FOLDERS}`, 'utf16le'),
      FOLDERS.replace(/<(\/?)(?=\w)(?!b>)/g, '<$1kml:'),
      gzipSync(FOLDERS),
      zip({ 'doc.kml': FOLDERS, 'files/icon.png': 'x' }),
      zip({ 'README.txt': 'x', 'a.kmz': zip({ 'doc.kml': FOLDERS }) }),
    ]) {
      expect((await read(content)).cells).toEqual(cells);
    }
  });

  test('HTML that was not escaped stays in its cell', async () => {
    const html = 'See <a href="a.html"><b>this</b></a><br/> too';
    expect((await read(kml(placemark(`<description>${html}</description>${at('1,2')}`)))).cells).toEqual([
      [html, point(1, 2)],
    ]);
  });

  test("GDAL's KMZ, with a schema and a file for each layer", async () => {
    const table = await read(fixture('gis/layers.kmz'));
    expect(table.cells[0]).toEqual(['shapes.1', 'Zürich €', '01234', -1.25, true, point(8.5, 47.5, 0)]);
    const flat = (shapes: unknown) => JSON.stringify(shapes).replace(/(\[[\d.]+,[\d.]+),0\]/g, '$1]');
    expect(geometries(table).map(({ type }) => type)).toEqual(SHAPES.map(({ type }) => type));
    expect(flat(geometries(table).slice(0, 5))).toBe(flat(SHAPES.slice(0, 5)));
    expect(table.notes.join()).toMatch(/"layers\/shapes.kml".*`sheet` for "layers\/other.kml"/);
  });

  test('geometries as people and programs write them', async () => {
    const ring = (side: string, positions: number[][]) =>
      `<${side}BoundaryIs><LinearRing><coordinates>${positions.join('\n\t')}</coordinates></LinearRing></${side}BoundaryIs>`;
    const bodies = [
      at('\n 1 , 2, 3 '),
      `<Polygon>${ring('inner', HOLED[1])}${ring('outer', HOLED[0])}</Polygon>`,
      '<gx:Track><when>2024</when><gx:coord>0 0 5</gx:coord><gx:coord/><gx:coord>1 1 6</gx:coord></gx:Track>',
      `<MultiGeometry>${at('1,2')}${at('')}${at('3,4')}</MultiGeometry>`,
      at(''),
      at('8,5,47,5'),
      at('8.5 47.5'),
    ];
    const table = await read(kml(bodies.map(placemark).join('')));
    const track = { type: 'LineString', coordinates: line('0 0 5,1 1 6') };
    expect(geometries(table)).toEqual([SHAPES[1], SHAPES[5], track, SHAPES[2], null, null, null]);
    expect(table.faults.map(([row]) => row)).toEqual([6, 7]);
  });

  test.each([
    [FOLDERS.slice(0, -30), /line 8: it ends too early/],
    [`\n${kml('\n<Folder></Placemark>')}`, /line 3: it is not valid XML/],
    [kml('<NetworkLink><Link><href>more.kml</href></Link></NetworkLink>'), /only links to other KML/],
    [kml(placemark('<a/>'.repeat(2_000_000))), /over the limit of 2,000,000 elements/],
    [kml('<Folder>'.repeat(100_000)), /nested over the limit of 100 levels/],
    [`<!DOCTYPE kml [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>${kml(placemark('<name>&b;</name>'))}`, /XML entities/],
    [
      kml(Array.from({ length: 2001 }, (_, i) => placemark(data({ [`k${i}`]: 'v' }))).join('')),
      /2,000 different fields/,
    ],
  ])('refusal %#', (content, message) => expectRefused(read(content), message));
});

describe('GPX', () => {
  const WAYPOINTS = `<wpt lat="2" lon="1"><ele>12.50</ele><name>007</name><link href="a.html"><text>A</text></link></wpt>
    <wpt lat="2,5" lon="1"/>`;
  const TRACK = `<trk><name>Run</name>
    <trkseg>
      <trkpt lat="0" lon="0"><ele>5</ele><time>2024-05-31T12:30:00Z</time></trkpt>
      <trkpt lat="1" lon="1"><extensions><g:TrackPointExtension><g:hr>140</g:hr></g:TrackPointExtension></extensions></trkpt>
    </trkseg>
    <trkseg><trkpt lat="2" lon="2"/><trkpt lat="3" lon="3"/></trkseg>
  </trk>`;
  const ROUTE = '<rte><rtept lat="0" lon="0"/><rtept lat="1" lon="1"/></rte>';
  const gpx = (body: string, sheet?: string) =>
    read(`<?xml version="1.0"?><gpx version="1.1"><metadata><name>Day</name></metadata>${body}</gpx>`, { sheet });

  test('waypoints are read wherever they stand, and the other layers are named', async () => {
    const table = await gpx(TRACK + ROUTE + WAYPOINTS);
    expect(table.columns).toEqual(['ele', 'name', 'link', 'geometry']);
    expect(table.cells[0]).toEqual([12.5, '007', 'a.html', point(1, 2)]);
    expect(table.faults).toEqual([[2, 'its lat "2,5" and lon "1" are not both numbers']]);
    expect(table.notes.join()).toMatch(/"waypoints".*"track_points", "route_points", "tracks", "routes"/);
  });

  test('without them each point of a track is a row, or else of a route', async () => {
    const table = await gpx(ROUTE + TRACK);
    expect(table.columns).toEqual(['track', 'segment', 'ele', 'time', 'hr', 'geometry']);
    expect(table.cells.slice(0, 3)).toEqual([
      ['Run', 1, 5, '2024-05-31T12:30:00Z', null, point(0, 0)],
      ['Run', 1, null, null, 140, point(1, 1)],
      ['Run', 2, null, null, null, point(2, 2)],
    ]);
    expect((await gpx(ROUTE + ROUTE)).cells.map(([route]) => route)).toEqual(['1', '1', '2', '2']);
    await expectRefused(gpx(''), /has no features/);
  });

  test('tracks and routes are lines', async () => {
    expect((await gpx(ROUTE + TRACK + TRACK, 'tracks')).cells).toEqual(Array(2).fill(['Run', SHAPES[4]]));
    expect(geometries(await gpx(TRACK + ROUTE, 'routes'))).toEqual([SHAPES[3]]);
  });
});
