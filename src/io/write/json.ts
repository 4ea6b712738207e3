// JSON arrays, NDJSON and GeoJSON, each with a row on a line.

import { asciiExcept, Bytes, utf8 } from '../../core/bytes.ts';
import { isObject } from '../../core/json.ts';
import { wrapLongitude } from '../../geo/places.ts';
import type { GeoJsonGeometry } from '../../shape/geometry.ts';
import type { Cell } from '../../table/cell.ts';
import { amountOf, isCode, isNumeralOf, type NumberStyle } from '../../table/numbers.ts';
import { writePointJson } from '../../table/point-json.ts';
import { type Chunk, distinctNames, type Encoder, type OutputSpec } from './format.ts';

const PLAIN = asciiExcept(/["\\\p{Cc}]/u);
const QUOTE = 0x22;
const COMMA = 0x2c;

export class JsonEncoder implements Encoder {
  readonly between: string;
  readonly tail: string;
  private readonly bytes = new Bytes();
  private readonly keys: (Uint8Array | undefined)[];

  constructor(private readonly spec: OutputSpec) {
    const { format, columns, idColumn, geometryColumn } = spec;
    this.between = format === 'ndjson' ? '' : ',';
    this.tail = format === 'ndjson' ? '' : format === 'json' ? '\n]\n' : '\n]}\n';
    const isKey = (at: number) => format !== 'geojson' || (at !== idColumn && at !== geometryColumn);
    this.keys = distinctNames(columns, isKey).map((key, at) =>
      isKey(at) ? utf8(`${JSON.stringify(key)}:`) : undefined,
    );
  }

  head(): Chunk {
    const { format } = this.spec;
    if (format !== 'ndjson') this.bytes.text(format === 'json' ? '[' : '{"type":"FeatureCollection","features":[');
    return this.take();
  }

  row(cells: readonly Cell[], lat = Number.NaN, lon = Number.NaN, shape?: GeoJsonGeometry): void {
    const { format } = this.spec;
    if (format !== 'ndjson') this.bytes.ascii(this.bytes.length > 0 ? ',\n' : '\n');
    if (format === 'geojson') this.feature(cells, lat, lon, shape);
    else this.object(cells);
    if (format === 'ndjson') this.bytes.ascii('\n');
  }

  take(): Chunk {
    return { bytes: this.bytes.take(), guarded: 0 };
  }

  private feature(cells: readonly Cell[], lat: number, lon: number, shape?: GeoJsonGeometry): void {
    const { idColumn, geometryColumn } = this.spec;
    const id = idColumn === undefined ? null : cells[idColumn];
    const own = geometryColumn === undefined ? null : cells[geometryColumn];
    const geometry = isObject(own) ? own : shape;
    this.bytes.ascii('{"type":"Feature",');
    if (id !== null && id !== undefined) {
      this.bytes.ascii('"id":');
      this.value(id);
      this.bytes.ascii(',');
    }
    this.bytes.ascii('"geometry":');
    if (geometry || Number.isNaN(lat)) this.value(geometry ?? null);
    else writePointJson(this.bytes, wrapLongitude(lon), lat);
    this.bytes.ascii(',"properties":');
    this.object(cells);
    this.bytes.ascii('}');
  }

  private object(cells: readonly Cell[]): void {
    const { bytes, keys } = this;
    const styles = this.spec.numberStyles;
    this.bytes.ascii('{');
    const start = bytes.length;
    for (let column = 0; column < keys.length; column++) {
      const key = keys[column];
      if (key === undefined || cells[column] === undefined) continue;
      if (bytes.length > start) bytes.byte(COMMA);
      bytes.append(key);
      const cell = cells[column];
      if (typeof cell === 'string' && styles?.[column]) this.numeral(cell, styles[column]);
      else this.value(cell);
    }
    this.bytes.ascii('}');
  }

  /** With its own digits, where JSON allows them. A cell that turns out to be no number, or a code, stays text. */
  private numeral(text: string, style?: NumberStyle): void {
    const amount = amountOf(text, style);
    if (Number.isNaN(amount) || isCode(text)) this.value(text);
    else if (isNumeralOf(amount, text)) this.bytes.ascii(text);
    else this.value(amount);
  }

  private value(cell: Cell): void {
    const { bytes } = this;
    if (typeof cell === 'number' && Number.isFinite(cell)) bytes.number(cell);
    else if (cell === null) this.bytes.ascii('null');
    else if (typeof cell !== 'string' || !this.plainString(cell)) bytes.text(JSON.stringify(cell));
  }

  private plainString(text: string): boolean {
    const { bytes } = this;
    bytes.byte(QUOTE);
    const isPlain = bytes.plainText(text, PLAIN);
    if (isPlain) bytes.byte(QUOTE);
    else bytes.length--;
    return isPlain;
  }
}
