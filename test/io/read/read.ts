import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect } from 'vitest';
import { InputError } from '../../../src/core/errors.ts';
import type { FileSource } from '../../../src/io/read/input.ts';
import { openTable } from '../../../src/io/read/open.ts';
import { parsePiece } from '../../../src/io/read/pieces.ts';
import type { TableOptions } from '../../../src/io/read/reader.ts';
import type { Cell } from '../../../src/table/cell.ts';

export const fixture = (name: string) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url));

/** Reads content whole, delivered `step` bytes at a time. */
export async function read(content: string | Buffer, options: TableOptions = {}, step = 65_536) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, i) =>
    bytes.subarray(i * step, (i + 1) * step),
  );
  return readSource({ name: 'file', stream: Readable.from(chunks) }, options);
}

export async function readSource(source: FileSource, options: TableOptions = {}) {
  const table = await openTable(source, options);
  const columnsAtFirst = [...table.columns];
  const cells: Cell[][] = [];
  const lines: number[] = [];
  const faults: [number, string][] = [];
  try {
    for await (const piece of table.pieces()) {
      const rows = parsePiece(piece);
      for (const [i, why] of rows.faults ?? []) faults.push([rows.lines[i], why]);
      cells.push(...rows.cells);
      lines.push(...rows.lines);
    }
  } finally {
    await table.close();
  }
  return { ...table, columnsAtFirst, cells, lines, faults };
}

export async function expectRefused(reading: Promise<unknown>, message: RegExp): Promise<void> {
  await expect(reading).rejects.toThrow(InputError);
  await expect(reading).rejects.toThrow(message);
}
