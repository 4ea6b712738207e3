// A file of queries or of test rows, read beside the places. It has reading options of its own, such as --query-sheet.

import { InputError, throwIn } from '../core/errors.ts';
import { msg, option, type Wording } from '../core/message.ts';
import type { Dataset } from '../io/dataset.ts';
import { BOTH_COLUMNS } from '../io/detect/coordinates/source.ts';
import { fieldsOf, lookUpField } from '../io/detect/fields.ts';
import { findLayout } from '../io/detect/find-layout.ts';
import type { Layout } from '../io/detect/layout.ts';
import { loadDataset } from '../io/load.ts';
import type { ReadOptions } from '../io/options.ts';
import type { FileSource } from '../io/read/input.ts';
import { openTable } from '../io/read/open.ts';
import type { TableReader } from '../io/read/reader.ts';
import { checkAxes } from '../jobs/check-axes.ts';
import { swapBeside } from '../jobs/places.ts';
import { forPointsOnly } from '../jobs/shapes.ts';
import type { Table } from '../table/table.ts';
import type { FittedScale } from '../vector/scale.ts';
import { FLAG_WORDING, flagWording, PER_FILE, type Role, roleName } from './flags.ts';
import { tellHowRead } from './places.ts';

/** The names of the places' coordinates or features, if the other file has them all. */
function sharedNames(other: TableReader, { file, layout }: Dataset): string[] | undefined {
  if (other.hasHeader !== file.hasHeader) return undefined;
  const fields = fieldsOf(other);
  const names = layout.fields.map(({ name }) => name);
  return names.every((name) => lookUpField(other, name, 'features', fields)) ? names : undefined;
}

function layoutIfClear(table: TableReader): Layout | undefined {
  try {
    return findLayout(table);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Columns that were named for the places hold for the other file too, if it has them and names no others. */
function layoutOptions(other: TableReader, places: Dataset, flags: ReadOptions, given: ReadOptions): ReadOptions {
  const names = sharedNames(other, places);
  if (places.layout.kind === 'vectors') {
    return { features: given.features ?? names ?? flags.features, metric: flags.metric };
  }
  const { latColumn, lonColumn, pointColumn } = given;
  const own = { latColumn, lonColumn, pointColumn, axisOrder: given.axisOrder, crs: given.crs };
  if (!names || (latColumn ?? lonColumn ?? pointColumn) !== undefined) return own;
  const { source } = places.layout;
  if (source.kind === 'cell') {
    return {
      pointColumn: flags.pointColumn && source.field.name,
      axisOrder: own.axisOrder ?? flags.axisOrder,
      crs: own.crs,
    };
  }
  if ((flags.latColumn ?? flags.lonColumn) === undefined) return own;
  const [lat, lon] = [source.lat.field.name, source.lon.field.name];
  const found = layoutIfClear(other);
  if (found?.kind === 'places' && found.source.kind === 'columns' && found.source.lat.field.name === lon) {
    throw new InputError([
      `${other.name} seems to have ${found.description}, but the places were read the other way round. `,
      msg`Say which is right for it with ${BOTH_COLUMNS}.`,
    ]);
  }
  return { ...own, latColumn: lat, lonColumn: lon };
}

/** Where the rows to answer come from. */
export interface QueryFile {
  open(source: FileSource, allColumns: boolean): Promise<TableReader>;
  layout(table: TableReader, places: Dataset): Layout;
  /** Throws an error on, naming this file's own options. */
  fail(error: unknown): never;
}

function underScale(layout: Layout, scale?: FittedScale): Layout {
  return scale && layout.kind === 'vectors' && layout.origin ? { ...layout, origin: scale.offsets } : layout;
}

/** The places' own file, read again just as it was. */
export const sameFile = (flags: ReadOptions, scale?: FittedScale): QueryFile => ({
  open: (source, allColumns) => openTable(source, { ...flags, wording: FLAG_WORDING, allColumns }),
  layout: (table) => underScale(findLayout(table, { ...flags, scale: undefined }), scale),
  fail: (error) => throwIn(FLAG_WORDING, error),
});

export class SecondFile implements QueryFile {
  private readonly own: ReadOptions;
  private readonly wording: Wording;

  constructor(
    role: Role,
    private readonly flags: ReadOptions,
    private readonly scale?: FittedScale,
  ) {
    this.own = Object.fromEntries(PER_FILE.map((name) => [name, flags[roleName(role, name) as keyof ReadOptions]]));
    this.wording = flagWording({ role, placesOnly: true });
  }

  fail(error: unknown): never {
    return throwIn(this.wording, error);
  }

  open(path: FileSource, allColumns = true): Promise<TableReader> {
    return openTable(path, {
      ...this.own,
      features: this.own.features ?? this.flags.features,
      wording: this.wording,
      allColumns,
    }).catch((error) => this.fail(error));
  }

  layout(table: TableReader, places: Dataset): Layout {
    const layout = findLayout(table, layoutOptions(table, places, this.flags, this.own));
    if (
      layout.kind === 'vectors' &&
      places.layout.kind === 'vectors' &&
      layout.dimensions !== places.layout.dimensions
    ) {
      throw new InputError([
        `${table.name} gives vectors of ${layout.dimensions} numbers, but the places have `,
        msg`${places.layout.dimensions}. Name the same number of columns with ${option('features')}.`,
      ]);
    }
    return underScale(layout, this.scale);
  }

  /** Reads the whole file's points into memory. */
  async load(path: string, places: Dataset, prepared: Table, keep: string[] | undefined): Promise<Dataset> {
    const table = await this.open(path);
    try {
      const layout = forPointsOnly(table, this.layout(table, places), 'it is a shape, and only points can be scored');
      const dataset = await loadDataset(table, { keep, strict: this.flags.strict }, layout);
      await checkAxes(table.name, dataset.layout, () => swapBeside(prepared, dataset.points));
      tellHowRead(dataset);
      return dataset;
    } catch (error) {
      return this.fail(error);
    } finally {
      await table.close();
    }
  }
}
