// The narrowest Parquet type that holds every cell of a column.
import type { ParquetWriter } from 'hyparquet-writer';
import type { ColumnType } from '../../../table/cell.ts';
import { AnyValues, bytesOf, NumberValues, TextValues, type Values, WkbValues } from './parquet-values.ts';
import { hasTwoSpellings, type RecordReader, Seen, Tag } from './records.ts';
import { MILLISECONDS_PER_DAY, type Time, timeOf } from './times.ts';

export type SchemaElement = ParquetWriter['schema'][number];

export interface ParquetColumn {
  element: Omit<SchemaElement, 'name'>;
  values: Values;
}

const { INTEGER, LONG_INTEGER, FRACTION, POINT_ZERO, BOOLEAN, NESTED } = Seen;
const { DATE, TIME, TIMESTAMP, UTC_TIMESTAMP, NANOSECONDS } = Seen;
const WHEN_EMPTY: Partial<Record<ColumnType, number>> = { integer: INTEGER, number: FRACTION, boolean: BOOLEAN };

export const wkbColumn = (): ParquetColumn => ({ element: { type: 'BYTE_ARRAY' }, values: new WkbValues() });

function timeColumn(seen: number): ParquetColumn {
  const time = (cells: RecordReader, tag: number) => timeOf(cells.text(tag)) as Time;
  if (seen === DATE) {
    return {
      element: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
      values: new AnyValues((cells, tag) => time(cells, tag).milliseconds / MILLISECONDS_PER_DAY),
    };
  }
  const [unit, nanosecondsPerTick] = seen & NANOSECONDS ? (['NANOS', 1n] as const) : (['MICROS', 1000n] as const);
  const type = seen & TIME ? 'TIME' : 'TIMESTAMP';
  return {
    element: { type: 'INT64', logical_type: { type, unit, isAdjustedToUTC: (seen & UTC_TIMESTAMP) !== 0 } },
    values: new AnyValues((cells, tag) => {
      const { milliseconds, nanoseconds } = time(cells, tag);
      return (BigInt(milliseconds) * 1_000_000n + BigInt(nanoseconds)) / nanosecondsPerTick;
    }),
  };
}

export function parquetColumn(found: number, declared?: ColumnType): ParquetColumn {
  const seen = found || (declared && WHEN_EMPTY[declared]) || Seen.WORD;
  const isOnly = (kinds: number) => (seen & ~kinds) === 0;
  if (isOnly(BOOLEAN)) return { element: { type: 'BOOLEAN' }, values: new AnyValues((_, tag) => tag === Tag.TRUE) };
  if (isOnly(INTEGER | LONG_INTEGER) && declared !== 'number') {
    return {
      element: { type: 'INT64' },
      values: seen & LONG_INTEGER ? new AnyValues((cells, tag) => BigInt(cells.text(tag))) : new NumberValues(true),
    };
  }
  // Only a column of integers has any that are too long for a double.
  const longest = declared === 'integer' ? 0 : LONG_INTEGER;
  if (isOnly(INTEGER | longest | FRACTION | POINT_ZERO) && !hasTwoSpellings(seen))
    return { element: { type: 'DOUBLE' }, values: new NumberValues(false) };
  if ([DATE | TIMESTAMP, TIME, UTC_TIMESTAMP].some((kinds) => isOnly(kinds | NANOSECONDS))) return timeColumn(seen);
  if (seen & NESTED) {
    return {
      element: { type: 'BYTE_ARRAY', logical_type: { type: 'JSON' } },
      values: new AnyValues((cells, tag) =>
        tag === Tag.JSON
          ? bytesOf(cells)
          : Buffer.from(tag >= Tag.SPELLED ? JSON.stringify(cells.text(tag)) : cells.text(tag)),
      ),
    };
  }
  return {
    element: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
    values: new TextValues(),
  };
}
