// The narrowest Parquet type that holds every cell of a column.
import type { ParquetWriter } from 'hyparquet-writer';
import type { ColumnType } from '../../../table/cell.ts';
import { hasTwoSpellings, type RecordReader, Seen, Tag } from './records.ts';
import { MILLISECONDS_PER_DAY, type Time, timeOf } from './times.ts';

export type SchemaElement = ParquetWriter['schema'][number];

export interface ParquetColumn {
  element: Omit<SchemaElement, 'name'>;
  /** The value of the reader's last cell, which is not null. */
  read(cells: RecordReader, tag: number): unknown;
}

const { INTEGER, LONG_INTEGER, FRACTION, POINT_ZERO, BOOLEAN, NESTED } = Seen;
const { DATE, TIME, TIMESTAMP, UTC_TIMESTAMP, NANOSECONDS } = Seen;
const WHEN_EMPTY: Partial<Record<ColumnType, number>> = { integer: INTEGER, number: FRACTION, boolean: BOOLEAN };

/** A plain view, which is made faster than a Buffer. */
const bytesOf = ({ bytes, from, to }: RecordReader) => new Uint8Array(bytes.buffer, bytes.byteOffset + from, to - from);

export const WKB_COLUMN: ParquetColumn = { element: { type: 'BYTE_ARRAY' }, read: bytesOf };

function timeColumn(seen: number): ParquetColumn {
  const time = (cells: RecordReader, tag: number) => timeOf(cells.text(tag)) as Time;
  if (seen === DATE) {
    return {
      element: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
      read: (cells, tag) => time(cells, tag).milliseconds / MILLISECONDS_PER_DAY,
    };
  }
  const [unit, nanosecondsPerTick] = seen & NANOSECONDS ? (['NANOS', 1n] as const) : (['MICROS', 1000n] as const);
  const type = seen & TIME ? 'TIME' : 'TIMESTAMP';
  return {
    element: { type: 'INT64', logical_type: { type, unit, isAdjustedToUTC: (seen & UTC_TIMESTAMP) !== 0 } },
    read(cells, tag) {
      const { milliseconds, nanoseconds } = time(cells, tag);
      return (BigInt(milliseconds) * 1_000_000n + BigInt(nanoseconds)) / nanosecondsPerTick;
    },
  };
}

export function parquetColumn(found: number, declared?: ColumnType): ParquetColumn {
  const seen = found || (declared && WHEN_EMPTY[declared]) || Seen.WORD;
  const isOnly = (kinds: number) => (seen & ~kinds) === 0;
  if (isOnly(BOOLEAN)) return { element: { type: 'BOOLEAN' }, read: (_, tag) => tag === Tag.TRUE };
  if (isOnly(INTEGER | LONG_INTEGER) && declared !== 'number') {
    return {
      element: { type: 'INT64' },
      read: (cells, tag) => BigInt(tag === Tag.NUMBER ? cells.number : cells.text(tag)),
    };
  }
  // Only a column of integers has any that are too long for a double.
  const longest = declared === 'integer' ? 0 : LONG_INTEGER;
  if (isOnly(INTEGER | longest | FRACTION | POINT_ZERO) && !hasTwoSpellings(seen))
    return { element: { type: 'DOUBLE' }, read: (cells) => cells.number };
  if ([DATE | TIMESTAMP, TIME, UTC_TIMESTAMP].some((kinds) => isOnly(kinds | NANOSECONDS))) return timeColumn(seen);
  if (seen & NESTED) {
    return {
      element: { type: 'BYTE_ARRAY', logical_type: { type: 'JSON' } },
      read: (cells, tag) =>
        tag === Tag.JSON
          ? bytesOf(cells)
          : Buffer.from(tag >= Tag.SPELLED ? JSON.stringify(cells.text(tag)) : cells.text(tag)),
    };
  }
  return {
    element: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
    read: (cells, tag) => (tag >= Tag.SPELLED ? bytesOf(cells) : Buffer.from(cells.text(tag))),
  };
}
