// The Features that were sent lately, as bytes. A row's cells lie in a dozen arrays, and its bytes here in one place.
// Each row has one slot that it may use, so memory is fixed. Rows never change, so a slot is never stale.
import { writeOpenFeature } from '../../collection/feature.ts';
import type { Bytes } from '../../core/bytes.ts';
import { MEMORY_BYTES } from '../../core/memory.ts';
import type { Steps } from '../../core/steps.ts';
import type { Table } from '../../table/table.ts';

/** A slot is the table's serial as a double, the row and the length as integers, and then the bytes. */
const SLOT_BYTES = 256;
const HEAD_BYTES = 16;
const SLOTS = 2 ** Math.min(18, Math.floor(Math.log2(MEMORY_BYTES / 64 / SLOT_BYTES)));

const slots = new Uint8Array(SLOTS * SLOT_BYTES);
const doubles = new Float64Array(slots.buffer);
const integers = new Int32Array(slots.buffer);

const slotOf = (table: Table, row: number) => ((Math.imul(table.serial, 0x9e3779b1) + row) & (SLOTS - 1)) * SLOT_BYTES;
/** Of a table with many more rows than there are slots, most would be overwritten before they were used. */
const isCached = (table: Table) => table.size <= 2 * SLOTS;
const holds = (slot: number, table: Table, row: number) =>
  isCached(table) && doubles[slot >> 3] === table.serial && integers[(slot >> 2) + 2] === row;

/** As `Table.prefetch`. */
export function prefetchFeature(table: Table, row: number): void {
  if (!holds(slotOf(table, row), table, row)) table.prefetch(row);
}

/** As `writeOpenFeature`. Shapes are not kept. */
export function writeCachedFeature(table: Table, row: number, bytes: Bytes): Steps | undefined {
  const slot = slotOf(table, row);
  if (holds(slot, table, row)) {
    bytes.append(slots.subarray(slot + HEAD_BYTES, slot + HEAD_BYTES + integers[(slot >> 2) + 3]));
    return;
  }
  const start = bytes.length;
  const rest = writeOpenFeature(table, row, bytes);
  const length = bytes.length - start;
  if (rest || length > SLOT_BYTES - HEAD_BYTES || !isCached(table)) return rest;
  slots.set(bytes.buffer.subarray(start, bytes.length), slot + HEAD_BYTES);
  doubles[slot >> 3] = table.serial;
  integers[(slot >> 2) + 2] = row;
  integers[(slot >> 2) + 3] = length;
}
