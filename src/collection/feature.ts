// Items as GeoJSON Features, and back.

import { type Bytes, utf8 } from '../core/bytes.ts';
import { InputError, show } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Steps } from '../core/steps.ts';
import { type AnyDraft, foreignMembers, type Item, type Properties } from '../table/item.ts';
import type { PlaceGeometry } from '../table/places.ts';
import type { Table } from '../table/table.ts';
import { nestedCell } from './query-cells.ts';

const EXAMPLE = '{"type":"Feature","geometry":{"type":"Point","coordinates":[LON,LAT]},"properties":{}}';
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

/** A vector has no geometry. The time of expiry is the foreign member `expires`. */
export function featureOf(item: Item, withExpiry = true): Properties {
  const { id, lat, lon, height, geometry: shape, properties, members, expires } = item;
  const coordinates = height === undefined ? [lon, lat] : [lon, lat, height];
  const geometry = shape ?? (Number.isNaN(lat) ? null : { type: 'Point', coordinates });
  const feature = { type: 'Feature', id, geometry, properties, ...members };
  return expires === undefined || !withExpiry ? feature : { ...feature, expires: new Date(expires).toISOString() };
}

const [FEATURE_START, GEOMETRY, PROPERTIES, EXPIRES] = [
  '{"type":"Feature","id":',
  ',"geometry":',
  ',"properties":',
  ',"expires":',
].map(utf8);

export interface FeatureForm {
  /** The members that the caller will add. Foreign members of those names are left out. */
  taken?: string[];
  /** The only properties to write. */
  properties?: string[];
}

/**
 * Writes what `featureOf` gives for a row, straight from its table, and leaves the object open for more members.
 * For a shape, which may be long, it returns the steps that remain.
 */
export function writeOpenFeature(table: Table, row: number, bytes: Bytes, form?: FeatureForm): Steps | undefined {
  bytes.append(FEATURE_START);
  table.ids.writeJson(row, bytes);
  bytes.append(GEOMETRY);
  if (table.vertices(row) > 0) return writeFromShape(table, row, bytes, form);
  table.geometry.writeJson(row, bytes);
  writeFromProperties(table, row, bytes, form);
  return undefined;
}

function* writeFromShape(table: Table, row: number, bytes: Bytes, form?: FeatureForm): Steps {
  yield* (table.geometry as PlaceGeometry).shapes.writeJson(row, bytes);
  writeFromProperties(table, row, bytes, form);
}

/** A row that lacks one of them goes without it. `a.b` is read as in a filter, and written under that name. */
function writeSome(table: Table, row: number, bytes: Bytes, names: string[]): void {
  let mark = '{';
  for (const name of names) {
    const found = table.cells.find(row, name);
    const nested = found || !name.includes('.') ? null : nestedCell({ table, row }, name);
    if (!found && nested === null) continue;
    bytes.ascii(mark);
    bytes.json(name);
    bytes.ascii(':');
    if (found) found[0].writeJson(found[1], bytes);
    else bytes.json(nested);
    mark = ',';
  }
  bytes.ascii(mark === '{' ? '{}' : '}');
}

function writeFromProperties(table: Table, row: number, bytes: Bytes, form?: FeatureForm): void {
  bytes.append(PROPERTIES);
  if (form?.properties) writeSome(table, row, bytes, form.properties);
  else table.cells.writeJson(row, bytes);
  if (table.members.entryOf(row)) {
    const members = table.members.value(table.members.entryOf(row)) as Properties;
    for (const name of form?.taken ?? []) delete members[name];
    const text = JSON.stringify(members).slice(1, -1);
    if (text) bytes.text(`,${text}`);
  }
  if (table.expires.entryOf(row) === 0) return;
  bytes.append(EXPIRES);
  bytes.json(new Date(table.expiry(row)));
}

export const featureText = (item: Item) => JSON.stringify(featureOf(item));

/** Milliseconds since 1970 for an RFC 3339 date and time; NaN for anything else. */
const parseInstant = (text: unknown) =>
  typeof text === 'string' && INSTANT.test(text) ? Date.parse(text) : Number.NaN;

function featureFault(feature: unknown): string | undefined {
  if (!isObject(feature)) return `it is ${show(feature)}, not a GeoJSON Feature`;
  const { type, id, geometry, expires } = feature;
  if (type === undefined) return `it has no type. Write it as ${EXAMPLE}`;
  if (type !== 'Feature') return `its type is ${show(type)}, not "Feature"`;
  if (geometry == null) return 'it has no geometry, but every item needs one';
  if (typeof id === 'number' && Math.abs(id) > Number.MAX_SAFE_INTEGER) {
    return 'its id is a number past 2^53, which loses digits. Put it in quotes';
  }
  if (expires != null && Number.isNaN(parseInstant(expires))) {
    return `it expires at ${show(expires)}, not at a time such as "2030-01-31T12:00:00Z"`;
  }
  return undefined;
}

/**
 * Checks a Feature's form; a Catalog checks the geometry and the values when it writes them.
 * `position` is the Feature's place in its batch, from 0.
 */
export function draftOf(feature: unknown, position?: number): AnyDraft {
  const fault = featureFault(feature);
  if (fault !== undefined) {
    throw new InputError(`${position === undefined ? 'The item' : `Item ${position}`}: ${fault}. Nothing was written.`);
  }
  const { id, geometry, properties, expires } = feature as Properties;
  return {
    id: typeof id === 'number' ? String(id) : ((id ?? undefined) as string | undefined),
    geometry: geometry as { type: string },
    members: foreignMembers(feature as Properties),
    properties: (properties ?? undefined) as Properties | undefined,
    expires: expires == null ? undefined : parseInstant(expires),
  };
}
