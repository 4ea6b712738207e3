// What the readers of GIS formats share. A feature is a row whose last cell is its geometry.
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { checkMemory } from '../../../core/memory.ts';
import { takeName } from '../../../core/names.ts';
import type { Cell } from '../../../table/cell.ts';
import type { Input } from '../input.ts';
import { rowsPerPiece, tableOfRows } from '../parsed-rows.ts';
import type { RowBatch, TableReader } from '../reader.ts';
import { PIECE_VERTICES, verticesIn } from '../vertices.ts';

/** Collects features until they are enough for a piece. */
export class FeatureBatch {
  #rows: RowBatch = { cells: [], lines: [] };
  #vertices = 0;

  constructor(private readonly file: string) {}

  /** An `invalid-input` error from `readGeometry` is a fault of this row alone. */
  add(number: number, cells: Cell[], readGeometry?: () => Json): void {
    const rows = this.#rows;
    let geometry: Json = null;
    try {
      geometry = readGeometry?.() ?? null;
    } catch (error) {
      if (!(error instanceof InputError) || error.code !== 'invalid-input') throw error;
      rows.faults ??= new Map();
      rows.faults.set(rows.cells.length, error.message);
    }
    if (readGeometry) cells.push(geometry);
    rows.cells.push(cells);
    rows.lines.push(number);
    this.#vertices += verticesIn(geometry);
  }

  get isFull(): boolean {
    const { cells } = this.#rows;
    return cells.length >= rowsPerPiece(cells[0]?.length ?? 1) || this.#vertices >= PIECE_VERTICES;
  }

  take(): RowBatch {
    checkMemory(this.file);
    const rows = this.#rows;
    this.#rows = { cells: [], lines: [] };
    this.#vertices = 0;
    return rows;
  }
}

type FeatureFacts = Pick<TableReader, 'format' | 'columns'> & Partial<TableReader>;

/** @param facts Its `columns` leave out the geometry. */
export function tableOfFeatures(
  input: Input,
  batches: AsyncGenerator<RowBatch>,
  facts: FeatureFacts,
): Promise<TableReader> {
  const { columns } = facts;
  // A shapefile's names may repeat once they are cut to ten letters.
  const names = [...columns, columns.includes('geometry') ? 'feature_geometry' : 'geometry'];
  const taken = new Set<string>();
  return tableOfRows(input, batches, {
    unit: 'feature',
    hasHeader: true,
    ...facts,
    columns: names.map((name, column) => takeName(name, column, taken)),
    geometryColumn: columns.length,
  });
}

export const damaged = (file: string, cause: string, error?: unknown) =>
  new InputError(`${file} is damaged: ${cause}. Copy it again, or export it again.`, { cause: error });

export const cutShort = (file: string, where: string) =>
  new InputError(`${file} is cut short, in ${where}. Copy or download it again.`);
