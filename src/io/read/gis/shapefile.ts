// A shapefile is several files: shapes in .shp, where each starts in .shx, attributes in .dbf, the coordinate system in
// .prj and the encoding in .cpg. The .shp and the .dbf are read side by side, as streams.
import { formatCount } from '../../../core/counts.ts';
import { InputError } from '../../../core/errors.ts';
import type { Input } from '../input.ts';
import type { RowBatch, TableOptions, TableReader } from '../reader.ts';
import { checkVertices } from '../vertices.ts';
import { ByteWindow } from './byte-window.ts';
import { Dbf } from './dbf.ts';
import { cutShort, damaged, FeatureBatch, tableOfFeatures } from './features.ts';
import { parseShape } from './shp.ts';

const HEADER_BYTES = 100;
const RECORD_HEADER_BYTES = 8;
const MOST_TEXT_BYTES = 1_000_000;

/** Lengths and positions count pairs of bytes. */
const sizeAt = (bytes: Buffer, at: number) => 2 * bytes.readUInt32BE(at);

async function textBeside(shp: Input, extension: string): Promise<string | undefined> {
  const bytes = await (await shp.sibling(extension))?.bytes(MOST_TEXT_BYTES);
  const text = bytes?.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8');
  return text?.replaceAll('\0', '').trim() || undefined;
}

/** Where each record starts. An editor leaves gaps, and puts a shape that has grown at the end, so order won't tell. */
async function readIndex(shp: Input): Promise<Float64Array | undefined> {
  const shx = await shp.sibling('shx');
  if (!shx) return undefined;
  const bytes = await shx.bytes();
  if (bytes.length < HEADER_BYTES || bytes.length < sizeAt(bytes, 24)) throw cutShort(shx.name, 'its list of shapes');
  const length = Math.max(0, Math.floor((sizeAt(bytes, 24) - HEADER_BYTES) / RECORD_HEADER_BYTES));
  return new Float64Array(length).map((_, record) => sizeAt(bytes, HEADER_BYTES + RECORD_HEADER_BYTES * record));
}

async function* batches(input: Input, starts?: Float64Array, dbf?: Dbf): AsyncGenerator<RowBatch> {
  const mismatch = (shapes: string) =>
    new InputError(
      `${input.name} has ${shapes} shapes, but its .dbf has ${formatCount(dbf?.count ?? 0)} records. Copy all the files of the shapefile again.`,
    );
  if (starts && dbf && starts.length !== dbf.count) throw mismatch(formatCount(starts.length));
  const shp = new ByteWindow(input);
  const size = sizeAt(await shp.read(0, HEADER_BYTES, 'its header'), 24);
  // Records that are out of order can't be streamed.
  if (starts?.some((start, record) => start < starts[record - 1])) await shp.read(0, size, 'its shapes');

  const batch = new FeatureBatch(input.name);
  let record = 0;
  let [used, furthest] = [0, 0];
  const checkCount = (count: number) => checkVertices(input.name, record + 1, count);
  for (let next = HEADER_BYTES; starts ? record < starts.length : next < size; record++) {
    const start = starts?.[record] ?? next;
    if (start < HEADER_BYTES) throw damaged(input.name, `its .shx puts shape ${record + 1} in the header`);
    const head =
      shp.held(start, RECORD_HEADER_BYTES) ?? (await shp.read(start, RECORD_HEADER_BYTES, `shape ${record + 1}`));
    const length = RECORD_HEADER_BYTES + sizeAt(head, 4);
    const bytes = shp.held(start, length) ?? (await shp.read(start, length, `shape ${record + 1}`));
    next = start + length;
    used += length;
    furthest = Math.max(furthest, next);
    if (used > furthest) throw damaged(input.name, 'its .shx gives several shapes the same bytes');
    if (record === dbf?.count) throw mismatch(`over ${formatCount(record)}`);
    const cells = dbf ? dbf.cells(dbf.held(record) ?? (await dbf.read(record)), record) : [];
    if (cells) batch.add(record + 1, cells, () => parseShape(bytes.subarray(RECORD_HEADER_BYTES), checkCount));
    if (batch.isFull) yield batch.take();
  }
  if (dbf && record < dbf.count) throw mismatch(formatCount(record));
  await shp.finish();
  await dbf?.finish();
  yield batch.take();
}

export async function openShapefile(input: Input, options: TableOptions): Promise<TableReader> {
  const [table, cpg] = [await input.sibling('dbf'), await textBeside(input, 'cpg')];
  if (!table) {
    input.note(
      `${input.name} came without its .dbf, so it has no columns. Keep a shapefile's files together, or zip them.`,
    );
  }
  const dbf = table && (await Dbf.open(table, input, { given: options.encoding, cpg }));
  return tableOfFeatures(input, batches(input, await readIndex(input), dbf), {
    format: 'shapefile',
    columns: dbf?.names ?? [],
    types: dbf?.types,
    encoding: dbf?.encoding,
    crs: await textBeside(input, 'prj'),
  });
}
