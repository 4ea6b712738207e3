// A whole file in memory: its usable rows as a Table, and where each came from.

import { InputError, optionError, show } from '../core/errors.ts';
import { cure, msg, option } from '../core/message.ts';
import { finish } from '../core/steps.ts';
import type { GeoJsonGeometry } from '../shape/geometry.ts';
import { findNonNumber } from '../table/amounts.ts';
import { type Cell, textOf } from '../table/cell.ts';
import { Column } from '../table/column.ts';
import type { Points } from '../table/geometry.ts';
import { type Ids, RowNumbers } from '../table/ids.ts';
import type { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import { descend, type Field, fieldsOf, findField } from './detect/fields.ts';
import type { Layout } from './detect/layout.ts';
import type { Skips } from './detect/skips.ts';
import type { TableReader } from './read/reader.ts';

export interface DatasetParts {
  file: TableReader;
  layout: Layout;
  table: Table;
  /** By the file's column, its name in the table. A column that was not kept has none. */
  names: (string | undefined)[];
  lines: Int32Array;
  skipped: Skips;
  idField?: Field;
  idSource: 'option' | 'guessed' | 'row';
}

const isUnsafe = (value: Cell) => Number.isInteger(value) && !Number.isSafeInteger(value);

/** The usable rows of a file, in its order. */
export class Dataset {
  readonly file: TableReader;
  readonly layout: Layout;
  /** @internal Its ids are the rows' numbers from 1, the skipped rows included. */
  readonly table: Table;
  readonly size: number;
  /** Each row's line in the file, or its record number where `file.unit` says so. */
  readonly lines: Int32Array;
  readonly skipped: Skips;
  /** What the user should be told of how the file was read, beginning with the columns that were taken. */
  readonly notes: string[];
  readonly fields: Field[];
  readonly idField?: Field;
  readonly idSource: 'option' | 'guessed' | 'row';
  /** @internal */
  readonly names: DatasetParts['names'];
  readonly #ids: Column | undefined;

  /** @internal */
  constructor({ file, layout, table, names, lines, skipped, idField, idSource }: DatasetParts) {
    this.file = file;
    this.layout = layout;
    this.table = table;
    this.names = names;
    this.size = table.size;
    this.lines = lines;
    this.skipped = skipped;
    this.notes = [layout.description, ...file.notes];
    this.fields = fieldsOf(file);
    this.idField = idField;
    this.idSource = idSource;
    const ids = idField && names[idField.column] !== undefined ? this.column(idField) : undefined;
    this.#ids = ids;
    for (let row = 0; ids && file.format !== 'csv' && row < this.size; row++) {
      if (!isUnsafe(ids.value(ids.entryOf(row)))) continue;
      throw new InputError(
        msg`${this.at(row)}: the id is a number too large to be read exactly. Write ids as text${cure`, or give another ${option('id')}`}.`,
      );
    }
  }

  /** How many rows are more than one point: lines, polygons and the like. */
  get shapeCount(): number {
    return this.table.geometry.shapeCount;
  }

  /** A stray shape among points is given by its first vertex. Throws if most rows are shapes: use `geometries`. */
  get points(): Points {
    if (2 * this.shapeCount <= this.size) return this.table.geometry.points;
    throw new InputError(
      `${this.file.name} holds shapes, not points. Search them with ShapeIndex.from(dataset.geometries()).`,
    );
  }

  /** Each row's point or shape, in WGS 84. */
  geometries(): GeoJsonGeometry[] {
    const places = this.table.geometry.asPlaces(this.file.name, msg`Read it without ${option('features')}`);
    return Array.from({ length: this.size }, (_, row) => {
      const height = places.height(row);
      const coordinates = [places.lon[row], places.lat[row], ...(height === undefined ? [] : [height])];
      return places.shape(row) ?? { type: 'Point', coordinates };
    });
  }

  /** The row's id, or its row number where it has none. */
  id(row: number): string {
    return (this.#ids && textOf(this.#ids.written(this.#ids.entryOf(row)))) ?? this.table.ids.at(row);
  }

  /** @internal The ids of these rows, or of all. They may repeat. */
  ids(rows?: Int32Array): Ids {
    const { numbers } = this.table.ids as RowNumbers;
    if (this.#ids === undefined) return new RowNumbers(rows ? rows.map((row) => numbers[row]) : numbers);
    const ids = new Texts();
    const count = rows?.length ?? this.size;
    ids.reserve(count, this.#ids.texts.length);
    for (let at = 0; at < count; at++) ids.push(this.id(rows ? rows[at] : at));
    return ids;
  }

  /** @internal One field of every row. `outer` stands in for the column that holds it. */
  column({ name, column, path }: Field, outer?: Column): Column {
    const kept = this.names[column];
    if (kept === undefined) throw new InputError(`The column ${show(name)} was not kept. Add it to \`keep\`.`);
    const whole = outer ?? this.table.cells.dense(kept) ?? finish(this.table.column(kept));
    if (path.length === 0) return whole;
    const inner = new Column();
    for (let row = 0; row < whole.size; row++) inner.set(row, descend(whole.value(whole.entryOf(row)), path));
    inner.settle(this.file, false);
    return inner;
  }

  /** A column as labels. An empty cell is null. */
  labels(name: string, optionName = 'label'): (string | null)[] {
    const column = this.column(this.target(name, optionName));
    const labels = Array.from({ length: column.entryCount }, (_, entry) => column.label(entry));
    return Array.from({ length: this.size }, (_, row) => labels[column.entryOf(row)]);
  }

  /** A column as numbers. An empty cell, or a placeholder such as `NA`, is NaN; other text is an error. */
  numbers(name: string, optionName = 'value'): Float64Array {
    const column = this.numbersIn(this.target(name, optionName), optionName);
    return new Float64Array(this.size).map((_, row) => column.amount(column.entryOf(row)));
  }

  /** @internal */
  numbersIn(field: Field, optionName: string): Column {
    const column = this.column(field);
    const found = finish(findNonNumber(column, field.name, optionName));
    if (found) throw new InputError(msg`${this.at(found.row)}: ${found.why}`);
    return column;
  }

  /** @internal A column to predict. Among the features, it would give its own answer away. */
  target(name: string, optionName: string): Field {
    const field = findField(this.file, name, optionName, this.fields);
    if (this.layout.kind === 'vectors' && this.layout.fields.some((feature) => feature.name === field.name)) {
      const features = option('features');
      throw optionError(
        msg`${this.file.name}: ${show(field.name)} is both ${option(optionName)} and one of ${features}. Leave it out of ${features}.`,
        optionName,
        name,
      );
    }
    return field;
  }

  /** Where a row is in the file, to begin a message with. */
  at(row: number): string {
    return `${this.file.name}, ${this.file.unit} ${this.lines[row]}`;
  }
}
