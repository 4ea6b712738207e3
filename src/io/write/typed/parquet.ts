// GeoParquet 1.1, a row group at a time.
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { distinctNames, freeSuffix, type OutputSpec } from '../format.ts';
import { type ParquetColumn, parquetColumn, type SchemaElement, wkbColumn } from './parquet-columns.ts';
import { RecordReader, type Summary } from './records.ts';

/** A row group is held in memory, and ends at the first of these. */
const GROUP = { rows: 65_536, cells: 1_000_000, bytes: 32 * 2 ** 20 };

interface Field extends ParquetColumn {
  name: string;
  /** Its place in a record. */
  position: number;
}

/** The columns in the file's order. The WKB takes the name and the place of the rows' own geometries, or comes last. */
function fieldsOf(spec: OutputSpec, { seen, geometryTypes }: Summary): { fields: Field[]; geometry?: Field } {
  const { types, geometryColumn, hasPlaces } = spec;
  const names = distinctNames(spec.columns);
  const fields = names.map((name, position) => ({
    name,
    position,
    ...parquetColumn(seen[position], types?.[position]),
  }));
  if (!hasPlaces && geometryTypes.length === 0) return { fields };
  const isReplaced = geometryColumn !== undefined && seen[geometryColumn] === 0;
  // To GDAL and to SQL, names that differ only in case are the same.
  const suffix = freeSuffix(['geometry'], new Set(names.map((name) => name.toLowerCase())));
  const name = isReplaced ? names[geometryColumn] : `geometry${suffix}`;
  const geometry = { name, position: names.length, ...wkbColumn() };
  fields[isReplaced ? geometryColumn : names.length] = geometry;
  return { fields, geometry };
}

/** With no `crs`, coordinates are longitude and latitude in WGS 84. */
function geoMetadata(name: string, { geometryTypes, bbox }: Summary): string {
  // A box that leaves out the heights of geometries is not valid.
  const hasBox = bbox.length > 0 && !geometryTypes.some((type) => type.endsWith(' Z'));
  const column = { encoding: 'WKB', geometry_types: geometryTypes.toSorted(), bbox: hasBox ? bbox : undefined };
  return JSON.stringify({ version: '1.1.0', primary_column: name, columns: { [name]: column } });
}

/** The least and the greatest text of the last row group are kept for the footer, and would keep their whole blocks. */
function releaseBlocks({ row_groups }: ParquetWriter): void {
  for (const { meta_data } of row_groups.at(-1)?.columns ?? []) {
    const statistics = meta_data?.statistics ?? {};
    for (const end of ['min_value', 'max_value'] as const) {
      const value = statistics[end];
      if (value instanceof Uint8Array) statistics[end] = new Uint8Array(value);
    }
  }
}

export async function* parquetBytes(spec: OutputSpec, total: Summary, blocks: AsyncIterable<Buffer>) {
  const { fields, geometry } = fieldsOf(spec, total);
  const elements = fields.map(
    ({ name, element }): SchemaElement => ({ name, repetition_type: 'OPTIONAL', ...element }),
  );
  const output = new ByteWriter();
  const writer = new ParquetWriter({
    writer: output,
    schema: [{ name: 'schema', num_children: fields.length }, ...elements],
    kvMetadata: geometry && [{ key: 'geo', value: geoMetadata(geometry.name, total) }],
  });
  const byPosition = new Array<Field['values'] | undefined>(spec.columns.length + 1).fill(undefined);
  for (const { position, values } of fields) byPosition[position] = values;
  const mostRows = Math.min(GROUP.rows, Math.ceil(GROUP.cells / byPosition.length));
  let [rows, bytes] = [0, 0];

  function take(): Uint8Array {
    const taken = new Uint8Array(output.getBuffer());
    output.index = 0;
    return taken;
  }

  function rowGroup(): Uint8Array {
    const columnData = fields.map((field) => ({
      name: field.name,
      data: field.values.take(),
      // Doubles hardly pack.
      ...(field.element.type === 'DOUBLE' && { codec: 'UNCOMPRESSED' as const }),
      ...(field === geometry && { statistics: false, encoding: 'PLAIN' as const }),
    }));
    writer.write({ columnData, rowGroupSize: rows });
    releaseBlocks(writer);
    rows = bytes = 0;
    return take();
  }

  function readRows(cells: RecordReader): void {
    for (; rows < mostRows && !cells.isDone; rows++) {
      for (let position = 0; position < byPosition.length; position++) {
        const tag = cells.next();
        byPosition[position]?.add(cells, tag);
      }
    }
  }

  for await (const block of blocks) {
    bytes += block.length;
    for (const cells = new RecordReader(block); !cells.isDone; ) {
      readRows(cells);
      if (rows === mostRows || bytes >= GROUP.bytes) yield rowGroup();
    }
  }
  if (rows > 0) yield rowGroup();
  // Only now, or the library would have taken the bytes for values to turn into JSON.
  for (const element of elements) if (element.logical_type?.type === 'JSON') element.converted_type = 'JSON';
  writer.finish();
  yield take();
}
