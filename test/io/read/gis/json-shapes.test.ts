import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { expectRefused, read } from '../read.ts';
import { geometries, line, point, SHAPES } from './samples.ts';

const feature = (geometry: unknown, properties = {}) => ({ type: 'Feature', properties, geometry });
const longLine = (length: number) => ({
  type: 'LineString',
  coordinates: Array.from({ length }, (_, i) => [Math.sin(i), Math.cos(i)]),
});

describe('TopoJSON', () => {
  const zones = [
    { type: 'Polygon', arcs: [[0, 1]], id: 'w', properties: { name: 'West' } },
    { type: 'Polygon', arcs: [[2, -1]], id: 'e', properties: { name: 'East', size: 2 } },
    { type: null },
    { type: 'LineString', arcs: [7] },
    { type: 'GeometryCollection', geometries: [{ type: 'Point', coordinates: [2, 2] }] },
    { type: 'Polygon', arcs: 1 },
    { type: 'Circle' },
    { type: 'Point', coordinates: [null, 2] },
  ];
  const topology = {
    arcs: [line('2 0,0 2'), line('2 2,-2 0,0 -2,2 0'), line('2 0,2 0,0 2,-2 0')],
    objects: { zones: { type: 'GeometryCollection', geometries: zones }, border: { type: 'LineString', arcs: [0] } },
    transform: { scale: [0.5, 0.5], translate: [10, 20] },
    type: 'Topology',
  };

  test('the first object is read, and the option chooses another', async () => {
    const table = await read(JSON.stringify(topology), { allColumns: true });
    expect(table).toMatchObject({ format: 'topojson', idColumn: 0, columns: ['id', 'name', 'size', 'geometry'] });
    expect(geometries(table).slice(0, 5)).toEqual([
      { type: 'Polygon', coordinates: [line('11 20,11 21,10 21,10 20,11 20')] },
      { type: 'Polygon', coordinates: [line('11 20,12 20,12 21,11 21,11 20')] },
      null,
      null,
      { type: 'GeometryCollection', geometries: [point(11, 21)] },
    ]);
    expect(table.faults).toEqual([
      [4, 'it uses the arc 7, which the file lacks'],
      ...[6, 7, 8].map((row) => [row, 'it is not a TopoJSON geometry']),
    ]);
    expect(table.notes).toEqual(['Read the layer "zones" of file. Use `sheet` for "border".']);
    const border = await read(JSON.stringify(topology), { sheet: 'border' });
    expect(geometries(border)).toEqual([{ type: 'LineString', coordinates: line('11 20,11 21') }]);
  });

  test('a large one is known before its type, whichever list comes first', async () => {
    const arcs = Array.from({ length: 50_000 }, (_, i) => line(`${i} 0.123456,0.123456 ${i}`));
    const objects = {
      a: { geometries: arcs.map((_, i) => ({ type: 'LineString', arcs: [i] })), type: 'GeometryCollection' },
    };
    for (const start of [
      { arcs, objects },
      { objects, arcs },
    ]) {
      const table = await read(JSON.stringify({ ...start, type: 'Topology' }));
      expect(table.cells).toHaveLength(50_000);
      expect(geometries(table).at(-1).coordinates).toEqual(arcs.at(-1));
    }
  });

  test('arcs that unfold past the limit are refused', async () => {
    const objects = { a: { type: 'LineString', arcs: Array(10_000).fill(0) } };
    const bomb = JSON.stringify({ type: 'Topology', objects, arcs: [longLine(10_000).coordinates] });
    await expectRefused(read(bomb), /feature 1: it is over the limit of 10,000,000 vertices/);
    await expectRefused(read('{"type":"Topology","arcs":[]}'), /objects, arcs or transform are damaged/);
  });
});

describe('shapes in GeoJSON', () => {
  test('a bare geometry is one row, and a bare collection a row for each member', async () => {
    const bare = await read(JSON.stringify({ ...SHAPES[5], bbox: [0, 0, 9, 9], crs: 'EPSG:4258' }));
    expect(bare).toMatchObject({ format: 'geojson', crs: 'EPSG:4258', cells: [[SHAPES[5]]] });
    const collection = await read(JSON.stringify({ type: 'GeometryCollection', geometries: SHAPES }));
    expect(geometries(collection)).toEqual(SHAPES);
  });

  test('a shape may be longer than other records, and fills the sample alone', async () => {
    const long = JSON.stringify(feature(longLine(850_000)));
    const short = JSON.stringify(feature(point(1, 2)));
    expect(long.length).toBeGreaterThan(32_000_000);
    const many = Array(9000).fill(short);
    for (const text of [`{"features":[${short},${long},${many}]}`, [short, long, ...many].join('\n')]) {
      const table = await read(text);
      expect(table.cells).toHaveLength(9002);
      expect(geometries(table)[1].coordinates).toHaveLength(850_000);
      expect(table.sample.cells.length).toBeLessThan(1000);
    }
    expect(geometries(await read(long))[0].coordinates).toHaveLength(850_000);
  }, 60_000);

  test('lists of numbers read as JSON.parse has them, also inside text and wherever a chunk ends', async () => {
    // The first few kilobytes come as one chunk.
    const start = 'x'.repeat(5000);
    const { list } = fc.letrec((tie) => ({
      list: fc.array(fc.oneof({ maxDepth: 4 }, fc.integer(), fc.constant('],[1],[2]'), tie('list'), tie('list')), {
        maxLength: 4,
      }),
    }));
    const property = fc.asyncProperty(list, fc.integer({ min: 1, max: 99 }), fc.nat(1), async (value, step, indent) => {
      const text = JSON.stringify(feature(null, { start, value }), null, indent);
      expect((await read(text, {}, step)).cells).toEqual([[start, value, null]]);
    });
    await fc.assert(property, { seed: 1 });
    await expectRefused(read('{"coordinates":[[1,2],\n[3,4],\n[5,,6],[7,8]]}'), /line 3: it is not valid JSON/);
  });
});
