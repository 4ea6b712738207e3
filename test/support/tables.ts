import { Readable } from 'node:stream';
import type { Source } from '../../src/io/read/input.ts';
import { openTable } from '../../src/io/read/open.ts';
import { parsePiece } from '../../src/io/read/pieces.ts';
import type { TableOptions } from '../../src/io/read/reader.ts';
import type { Cell } from '../../src/table/cell.ts';

/** The content as a stream, delivered `size` bytes at a time. */
export function streamOf(content: string | Uint8Array, size = 65_536): Source {
  const bytes = Buffer.from(content);
  const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => at * size);
  return { name: 'places', stream: Readable.from(starts.map((start) => bytes.subarray(start, start + size))) };
}

/** A whole table, with its faults by line. */
export async function readAll(source: Source, options?: TableOptions) {
  const table = await openTable(source, options);
  const cells: Cell[][] = [];
  const lines: number[] = [];
  const faults: Record<number, string> = {};
  let textPieces = 0;
  try {
    for await (const piece of table.pieces()) {
      const rows = parsePiece(structuredClone(piece));
      if ('syntax' in piece) textPieces++;
      for (const row of rows.cells) cells.push(row);
      for (const line of rows.lines) lines.push(line);
      for (const [at, fault] of rows.faults ?? []) faults[rows.lines[at]] = fault;
    }
    return { ...table, cells, lines, faults, textPieces };
  } finally {
    await table.close();
  }
}

export function readText(content: string | Uint8Array, options?: TableOptions) {
  return readAll(streamOf(content), options);
}
