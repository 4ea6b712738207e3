import { describe, expect, test } from 'vitest';
import { expectRefused, read } from './read.ts';

const json = JSON.stringify;
const point = { type: 'Point', coordinates: [11.5, 48.25] };
const feature = (properties: unknown, id?: unknown) => ({ type: 'Feature', id, properties, geometry: point });
/** More than is ever held whole. */
const many = Array.from({ length: 6000 }, (_, n) => ({ n, pad: 'x'.repeat(250) }));
const crs = (name: string) => ({ type: 'name', properties: { name } });

describe('GeoJSON', () => {
  test('takes members in any order, ids and null properties, even a byte at a time', async () => {
    const features = [feature({ name: 'Zürich' }, '007'), feature(null)];
    const text = json({ links: [{ href: 'a' }], features, crs: crs('EPSG:4326'), type: 'FeatureCollection' }, null, 1);
    for (const step of [1, 1000]) {
      const table = await read(text, {}, step);
      expect(table).toMatchObject({ format: 'geojson', crs: 'EPSG:4326', idColumn: 0, geometryColumn: 2 });
      expect(table.columns).toEqual(['id', 'name', 'geometry']);
      expect(table.cells).toEqual([
        ['007', 'Zürich', point],
        [undefined, undefined, point],
      ]);
    }
  });

  test('reads a single Feature, whatever lists it holds', async () => {
    expect((await read(json(feature({ tags: [{ a: 1 }] })))).cells).toEqual([[[{ a: 1 }], point]]);
  });

  test('keeps properties named id and geometry apart from the members', async () => {
    const table = await read(json([feature({ id: 'own', geometry: 'round' }, 1)]));
    expect(table.columns).toEqual(['feature_id', 'id', 'geometry', 'feature_geometry']);
    expect(table.cells).toEqual([[1, 'own', 'round', point]]);
  });

  test('knows a Feature with a misspelt or missing type, but drops no key of a record that resembles one', async () => {
    const loose = { properties: { n: 1 }, geometry: point };
    expect((await read(json([loose, { type: 'feature', ...loose }]))).columns).toEqual(['n', 'geometry']);
    expect((await read(json([{ name: 'a', ...loose }]))).columns).toEqual(['name', 'properties', 'geometry']);
  });

  test('judges a crs that follows many features', async () => {
    const text = (name: string) => json({ features: many.map((row) => feature(row)), crs: crs(name) });
    expect((await read(text('urn:ogc:def:crs:OGC:1.3:CRS84'))).cells).toHaveLength(many.length);
    await expectRefused(read(text('EPSG:4277')), /only after its first features.*4277/);
  });

  test('refuses an id that is an unsafe number', async () => {
    const text = json(feature({}, 1)).replace(':1,', ':9007199254740993,');
    await expectRefused(read(text), /9007199254740993.*quotes/);
    await expectRefused(read(`${text}\n${text}`), /9007199254740993.*quotes/);
  });
});

describe('JSON', () => {
  test.each([
    ['objects', '[{"lat":1,"lon":2},{"lon":4,"lat":3}]'],
    ['arrays', '[["lat","lon"],[1,2],[3,4]]'],
    ['a wrapper', '{"bbox":[1,2],"result":{"data":[{"lat":1,"lon":2},{"lat":3,"lon":4}]}}'],
    ['names beside rows', '{"columns":["lat","lon"],"index":[0,1],"data":[[1,2],[3,4]]}'],
    ['columns as lists', '{"lat":[1,3],"lon":[2,4]}'],
    ['columns as objects', '{"lat":{"0":1,"1":3},"lon":{"0":2,"1":4}}'],
    ['lines', '{"lat":1,"lon":2}\r\n\r\n{"lat":3,"lon":4}'],
    ['values one after another', '{\n"lat":1,"lon":2}\n{\n"lat":3,"lon":4}'],
    ['a text sequence', '\x1e{"lat":1,\n"lon":2}\n\x1e{"lat":3,"lon":4}\n'],
  ])('reads %s', async (_, text) => {
    expect(await read(text)).toMatchObject({
      columns: ['lat', 'lon'],
      cells: [
        [1, 2],
        [3, 4],
      ],
    });
  });

  test('reads records keyed by their ids', async () => {
    const table = await read('{"a":{"lat":1},"b":{"lat":3}}');
    expect(table).toMatchObject({
      columns: ['id', 'lat'],
      cells: [
        ['a', 1],
        ['b', 3],
      ],
    });
  });

  test('keeps nested cells in lists, and faults a list that is too long', async () => {
    const table = await read('[["a","n"],[{"toString":1},2],["b",3,4]]');
    expect(table.cells[0]).toEqual([{ toString: 1 }, 2]);
    expect(table.faults).toEqual([[3, 'it has 3 cells, but there are 2 columns']]);
  });

  test('refuses several lists until one is named', async () => {
    for (const a of [[{ n: 1 }], many]) {
      const text = json({ a, b: [{ n: 2 }] });
      await expectRefused(read(text), /"a", "b".*`sheet`/);
      expect((await read(text, { sheet: 'b' })).cells).toEqual([[2]]);
    }
  });

  test('streams every record once, and finds a key that comes last', async () => {
    const text = json({ data: [...many, { late: true }] });
    const table = await read(text);
    expect(table.cells.map(([n]) => n)).toEqual([...many.keys(), undefined]);
    expect([table.columnsAtFirst, table.columns]).toEqual([
      ['n', 'pad'],
      ['n', 'pad', 'late'],
    ]);
    expect(await read(text, { allColumns: true })).toMatchObject({ columnsAtFirst: table.columns, cells: table.cells });
  });

  test('keeps __proto__ and the digits of large integers', async () => {
    const record = '{"__proto__":{"__proto__":1},"n":9007199254740993,"e":1e999}';
    for (const text of [`[${record}]`, `${record}\n${record}`]) {
      const { columns, cells } = await read(text);
      expect(json([columns, cells[0]])).toBe('[["__proto__","n","e"],[{"__proto__":1},"9007199254740993","1e999"]]');
    }
  });

  test('makes a bad line a fault of its row, even the first', async () => {
    const table = await read('{"n":\n{"n":2}\n{"n":3}\n\n5\n');
    expect(table.lines).toEqual([1, 2, 3, 5]);
    expect(table.faults).toEqual([
      [1, 'it is not valid JSON'],
      [5, 'it is 5, where an object is expected'],
    ]);
  });

  test('refuses broken, deep and oversized documents', async () => {
    await expectRefused(read('[\n{"n":1},\n{"n":oops}\n]'), /line 3: it is not valid JSON/);
    await expectRefused(read('// export\n[{"n":1}]'), /below a comment/);
    await expectRefused(read('[{"n":1},{"n"'), /ends too early/);
    await expectRefused(read(`{"a":${'['.repeat(100_000)}`), /100 levels/);
    await expectRefused(read(`[{"a":"${'x'.repeat(33_000_000)}"}]`), /32,000,000 characters/);
  });
});

describe('a long document, whose records are read in runs', () => {
  const tricky = many.concat(many).map((record, n) => ({
    ...record,
    text: n % 7 === 0 ? '},{"n": "\\}]' : 'plain',
    parts: n % 500 === 0 ? [{ n: 1 }, { n: 2 }] : [],
  }));

  test('gives the same cells however it is spaced and cut, also when a like list follows', async () => {
    for (const [space, step] of [
      [0, 4099],
      [1, 65_536],
    ]) {
      const table = await read(
        json({ data: tricky, next: [{ n: 1 }, { n: 2 }] }, null, space),
        { sheet: 'data' },
        step,
      );
      expect(json(table.cells)).toBe(json(tricky.map(Object.values)));
    }
  });

  test('keeps the digits of a large integer, the limit of depth and the line of a fault', async () => {
    const lines = tricky.map((record) => json(record));
    const withLine = (line: string) => `[${lines.toSpliced(9000, 1, line).join(',\n')}]`;
    const nested = (depth: number) => withLine(`{"n":${'['.repeat(depth)}${']'.repeat(depth)}}`);
    expect((await read(withLine('{"n":9007199254740993}'))).cells[9000][0]).toBe('9007199254740993');
    expect((await read(nested(98))).cells).toHaveLength(lines.length);
    await expectRefused(read(nested(99)), /nested over the limit/);
    await expectRefused(read(withLine('{"n":1,,}')), /line 9001, after record \d+: it is not valid JSON/);
  });
});
