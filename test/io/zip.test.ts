import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readDataset } from '../../src/node.ts';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';
import { fixture } from './read/read.ts';

const CSV = 'name,lat,lon\nZürich,47.5,8.5\nBern,47,7.5\n';
const NDJSON = '{"name":"Lima","lat":-12,"lon":-77}\n{"name":"Quito","lat":0,"lon":-78.5}\n';

const zip = (files, options = {}) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(Object.entries<string | Buffer>(files).map(([name, content]) => [name, Buffer.from(content)])),
      options,
    ),
  );
const read = (bytes, options = {}) => readDataset(tempFile('a.zip', bytes), options);

test.each([
  ['a.csv', CSV],
  ['a.csv.gz', gzipSync(CSV)],
  ['no-extension', NDJSON],
  ['a.xlsx', fixture('survey.xlsx')],
  ['a.parquet', fixture('wkb.parquet')],
])('%s reads the same zipped, packed or stored, among what macOS adds', async (name, content) => {
  const { points } = await readDataset(tempFile(name, content));
  for (const level of [0, 6]) {
    const files = { 'xl/': '', [`xl/${name}`]: content, 'xl/.DS_Store': 'x', [`__MACOSX/xl/._${name}`]: 'x' };
    const zipped = await read(zip(files, { level }));
    expect(zipped.points).toEqual(points);
    expect(zipped.notes.join()).toContain(`Read the file "xl/${name}"`);
  }
});

test('notices and pictures are no choice', async () => {
  expect((await read(zip({ 'README.txt': 'Hello', 'map.png': 'x', 'a.csv': CSV }))).size).toBe(2);
});

test('several files are named, and --sheet chooses by path, name or number', async () => {
  const bytes = zip({ 'data/a.csv': CSV, 'data/b.ndjson': NDJSON });
  await expect(read(bytes)).rejects.toThrow(/several files: "data\/a.csv", "data\/b.ndjson".*`sheet`/);
  await expect(read(bytes, { sheet: 'c.csv' })).rejects.toThrow(/no one file "c.csv"/);
  for (const sheet of ['data/b.ndjson', 'B.ndjson', '2']) {
    expect((await read(bytes, { sheet })).labels('name')).toEqual(['Lima', 'Quito']);
  }
});

test('the choice that a message offers inside a zipped file works', async () => {
  const lists = '{"shops":[{"lat":1,"lon":2}],"depots":[{"lat":3,"lon":4}]}';
  expect((await read(zip({ 'a.json': lists }), { sheet: 'depots' })).points.lat[0]).toBe(3);
  const two = zip({ 'a.json': lists, 'b.csv': CSV });
  await expect(read(two, { sheet: 'a.json' })).rejects.toThrow('"a.json/shops", "a.json/depots"');
  expect((await read(two, { sheet: 'a.json/depots' })).points.lat[0]).toBe(3);
});

test('so does the choice of sheets in a zipped workbook', async () => {
  const two = zip({ 'a.xlsx': fixture('survey.xlsx'), 'b.csv': CSV });
  const message = await read(two, { sheet: 'a.xlsx/none' }).then(
    () => '',
    (error) => error.message,
  );
  const sheets = [...message.matchAll(/"(a\.xlsx\/.*?)"/g)].map(([, sheet]) => sheet);
  const readings = await Promise.allSettled(sheets.map((sheet) => read(two, { sheet })));
  expect(readings.map(({ status }) => status)).toContain('fulfilled');
});

test('zipped JSON queries are read from standard input', async () => {
  const { stdout } = await nearmost(['nearest', tempFile('a.zip', zip({ 'a.csv': CSV })), '-'], {
    input: zip({ 'q.ndjson': NDJSON }),
  });
  expect(stdout).toMatch(/Lima.*Bern.*Quito.*Bern/s);
});

test('an archive that is too large, damaged, locked or of another format is refused', async () => {
  const large = zip({ 'a.csv': CSV.repeat(1000) });
  await expect(read(large, { maxBytes: 10_000 })).rejects.toThrow(/unpacks to over the limit of 10,000 bytes/);
  await expect(read(large.subarray(0, 100))).rejects.toThrow(/Copy it again/);

  const altered = (change) => {
    const bytes = Buffer.from(large);
    change(bytes.subarray(bytes.indexOf('PK\x01\x02')));
    return read(bytes);
  };
  // The fields of the directory's entry: the flags at byte 8, the checksum at 16, the unpacked size at 24.
  await expect(altered((entry) => entry.writeUInt16LE(1, 8))).rejects.toThrow(/password/);
  await expect(altered((entry) => entry.writeUInt32LE(1, 16))).rejects.toThrow(/checksum/);
  await expect(altered((entry) => entry.writeUInt32LE(10, 24))).rejects.toThrow(/too many bytes/);
  await expect(altered((entry) => entry.writeUInt32LE(4.1e9, 24))).rejects.toThrow(/limit of 4,000,000,000/);

  await expect(read(zip({}))).rejects.toThrow(/no files/);
  await expect(read(zip({ 'a.pdf': '%PDF-1.7' }))).rejects.toThrow(/"a.pdf" in .* is a PDF/);
});
