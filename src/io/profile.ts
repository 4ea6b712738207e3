// What `inspect` tells of a dataset.
import { msg, setting, word } from '../core/message.ts';
import type { Box } from '../geo/box.ts';
import { Extent } from '../geo/extent.ts';
import type { Place, PlaceColumns } from '../geo/places.ts';
import { turnsOf } from '../shape/antimeridian.ts';
import { clampLatitude, forEachPart, type Position } from '../shape/geometry.ts';
import { isMissing, textOf } from '../table/cell.ts';
import { type Column, Kind } from '../table/column.ts';
import type { Geometry } from '../table/geometry.ts';
import type { Ids } from '../table/ids.ts';
import { isCode } from '../table/numbers.ts';
import { Texts } from '../table/texts.ts';
import { dominantFeature } from '../vector/scale.ts';
import type { Dataset } from './dataset.ts';
import type { Field } from './detect/fields.ts';

export interface ColumnProfile {
  name: string;
  number: number;
  role?: 'coordinate' | 'feature' | 'id';
  type: 'number' | 'text' | 'empty';
  empty: number;
  /** Counted up to `MOST_DISTINCT`. */
  distinct: number;
  commonest: { value: string; count: number }[];
  /** Whether its values repeat enough to be voted on, and are not dates. */
  isLabel: boolean;
}

export const MOST_DISTINCT = 10_000;
const MOST_NUMERIC_CLASSES = 30;
/** The text of one shape may be megabytes long. */
const LONGEST_COORDINATE = 200;
/** With the year first or last, and perhaps a time. */
const DATE = /^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})($|[T ]\d)/;

function roleOf({ layout, idField, file }: Dataset, field: Field): ColumnProfile['role'] {
  const isSame = (other?: Field) => other?.column === field.column && other.name === field.name;
  if (layout.fields.some(isSame)) return layout.kind === 'places' ? 'coordinate' : 'feature';
  if (field.column === file.geometryColumn) return 'coordinate';
  return isSame(idField) ? 'id' : undefined;
}

/** The column need only hold the field's cells, in any rows. */
function profileColumn(dataset: Dataset, field: Field, column: Column): ColumnProfile {
  const uses = new Int32Array(column.entryCount);
  for (let row = 0; row < column.size; row++) uses[column.entryOf(row)]++;
  const counts = new Map<string, number>();
  const amounts: number[] = [];
  let filled = 0;
  for (let entry = 0; entry < column.entryCount; entry++) {
    const text = textOf(column.written(entry));
    if (text === null) continue;
    filled += uses[entry];
    if (counts.size === MOST_DISTINCT && !counts.has(text)) continue;
    counts.set(text, (counts.get(text) ?? 0) + uses[entry]);
    if (!isMissing(text))
      amounts.push(column.kind(entry) === Kind.TEXT && isCode(text) ? Number.NaN : column.amount(entry));
  }
  const type = counts.size === 0 ? 'empty' : amounts.length > 0 && amounts.every(Number.isFinite) ? 'number' : 'text';
  const empty = dataset.size - filled;
  const role = roleOf(dataset, field);
  const repeats =
    counts.size >= 2 && counts.size < Math.min(MOST_DISTINCT, filled * 0.7) && filled * 10 >= dataset.size;
  const isClass = counts.size <= MOST_NUMERIC_CLASSES && amounts.every(Number.isInteger);
  const isDate = [...counts.keys()].every((text) => isMissing(text) || DATE.test(text));
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 3);
  const cut = (text: string) =>
    role === 'coordinate' && text.length > LONGEST_COORDINATE ? `${text.slice(0, LONGEST_COORDINATE)}…` : text;
  return {
    name: field.name,
    number: field.column + 1,
    role,
    type,
    empty,
    distinct: counts.size,
    commonest: commonest.map(([value, count]) => ({ value: cut(value), count })),
    isLabel: !role && repeats && !isDate && (type === 'text' || isClass),
  };
}

function addPath(extent: Extent, path: Position[], isRing: boolean): void {
  for (const [lon, lat] of path) extent.add(clampLatitude(lat), lon);
  const crossing = path.findIndex(([lon], at) => at > 0 && lon * path[at - 1][0] < 0);
  // An edge over Greenwich has no vertex there, and the box must not go round by 180° instead.
  if (crossing < 0 || turnsOf(path, isRing)) return;
  for (const lon of [-Number.MIN_VALUE, 0]) extent.add(clampLatitude(path[crossing][1]), lon);
}

/** The first row that is one point, and the box around all. */
function placesProfile(geometry: Geometry, { lat, lon }: PlaceColumns) {
  const extent = new Extent();
  let first: Place | null = null;
  for (let row = 0; row < lat.length; row++) {
    const shape = geometry.shape(row);
    if (shape) {
      forEachPart(shape, (kind, paths) => {
        for (const path of paths) addPath(extent, path, kind === 'polygon');
      });
    } else {
      first ??= { lat: lat[row], lon: lon[row] };
      extent.add(lat[row], lon[row]);
    }
  }
  return { first, bounds: extent.box as Box };
}

/** The feature whose range drowns the others unless they are scaled, if there is one, with a sentence that says so. */
export function drowningFeature({ table, layout, file }: Dataset) {
  const { points } = table.geometry;
  const found = 'data' in points ? dominantFeature(points) : undefined;
  if (found === undefined) return undefined;
  const { position, min, max, share } = found;
  const isList = layout.kind === 'vectors' && layout.isList;
  const { name } = layout.fields[isList ? 0 : position];
  const column = file.hasHeader ? JSON.stringify(name) : `column ${name}`;
  const feature = isList ? `at position ${position} of ${column}` : file.hasHeader ? column : `in ${column}`;
  const finding = `The feature ${feature} ranges from ${min} to ${max} and drowns the others`;
  const hint = word(
    msg`${finding}: it has ${Math.floor(share * 1000) / 10}% of the variance. Try ${setting({ scale: 'standard' })}.`,
    file.wording,
  );
  return { name, min, max, share, hint };
}

function repeatsIn(ids: Ids, size: number): number {
  let repeats = 0;
  for (let row = 0; ids instanceof Texts && row < size; row++) if (ids.find(ids, row) !== row) repeats++;
  return repeats;
}

export function profileOf(dataset: Dataset) {
  const { file, layout, skipped, shapeCount } = dataset;
  const { geometry } = dataset.table;
  const { points } = geometry;
  const sparse = dataset.table.cells.sparseByName();
  const columns = dataset.fields.map((field) =>
    profileColumn(dataset, field, dataset.column(field, sparse.get(dataset.names[field.column] as string))),
  );
  return {
    file: file.name,
    format: file.format,
    gzipped: file.gzipped,
    encoding: file.encoding,
    delimiter: file.delimiter,
    header: file.hasHeader,
    kind: layout.kind,
    coordinates: layout.description,
    points: dataset.size - shapeCount,
    shapes: shapeCount,
    ...('lat' in points
      ? placesProfile(geometry, points)
      : {
          first: [...points.data.subarray(0, points.dimensions)],
          dimensions: points.dimensions,
          drowningFeature: drowningFeature(dataset) ?? null,
        }),
    skipped: skipped.count,
    skippedRows: skipped.first,
    id: dataset.idField?.name ?? null,
    repeatedIds: repeatsIn(dataset.ids(), dataset.size),
    labels: columns.filter(({ isLabel }) => isLabel).map(({ name }) => name),
    notes: file.notes,
    columns,
  };
}
