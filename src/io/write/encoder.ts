import { Bytes } from '../../core/bytes.ts';
import { isObject } from '../../core/json.ts';
import type { Cell } from '../../table/cell.ts';
import { isGeometry } from '../detect/coordinates/point-cell.ts';
import { CsvEncoder } from './csv.ts';
import { type Chunk, cellText, type Encoder, isTyped, type OutputSpec } from './format.ts';
import { JsonEncoder } from './json.ts';
import { RecordEncoder } from './typed/record-encoder.ts';

const LONGEST_GEOMETRY = 100;

/** Nobody reads a shape's coordinates off a table. */
function shownText(cell: Cell): string {
  if (isObject(cell) && typeof cell.type === 'string' && cell.type !== 'Point' && (cell.coordinates ?? cell.geometries))
    return cell.type;
  const text = cellText(cell);
  return text.length > LONGEST_GEOMETRY && isGeometry(text) && !isObject(cell)
    ? `${text.slice(0, LONGEST_GEOMETRY)}…`
    : text;
}

/** A table's columns line up across chunks, so its rows travel as a JSON list of texts and the writer lays them out. */
class TableEncoder implements Encoder {
  readonly between = '';
  readonly tail = '';
  private readonly bytes = new Bytes();
  private rows: string[][] = [];

  constructor(private readonly spec: OutputSpec) {}

  head(): Chunk {
    return this.take();
  }

  row(cells: readonly Cell[]): void {
    this.rows.push(this.spec.columns.map((_, column) => shownText(cells[column])));
  }

  take(): Chunk {
    if (this.rows.length > 0) this.bytes.text(JSON.stringify(this.rows));
    this.rows = [];
    return { bytes: this.bytes.take(), guarded: 0 };
  }
}

export function encoderFor(spec: OutputSpec): Encoder {
  if (spec.format === 'table') return new TableEncoder(spec);
  if (isTyped(spec.format)) return new RecordEncoder(spec);
  return spec.format === 'csv' || spec.format === 'tsv' ? new CsvEncoder(spec) : new JsonEncoder(spec);
}
