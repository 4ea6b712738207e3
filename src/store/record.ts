// An item as text, for any store: the JSON list [id, lat, lon, version, properties, expires?, extras?].
// The rank is in the key, and `expires` is in milliseconds since 1970. `extras` is an object (`extrasOf`), so that what items
// gain later needs no new layout. Format 1 had none.
// JSON escapes NUL, line breaks and lone surrogates, so a record is always one line of valid UTF-8.
import { extrasOf, type Item } from '../table/item.ts';

/** V8 enters each text of up to 10 characters that it parses in a table, which for ids doubles the time of a parse. */
export const ID_PADDING = '_'.repeat(10);

export function encodeItem(item: Item): string {
  const { id, lat, lon, version, properties, expires } = item;
  const extras = extrasOf(item);
  const fields = [id, lat, lon, version, properties];
  return JSON.stringify(extras ? [...fields, expires, extras] : expires === undefined ? fields : [...fields, expires]);
}

export const decodeItem = (rank: number, record: string) => itemOf(rank, JSON.parse(record));

/** From a record that is parsed already. */
export function itemOf(rank: number, fields: ReturnType<typeof JSON.parse>): Item {
  const item = {
    id: fields[0],
    lat: fields[1],
    lon: fields[2],
    properties: fields[4],
    rank,
    version: fields[3],
    expires: fields[5] ?? undefined,
  };
  return fields.length > 6 ? { ...item, ...fields[6] } : item;
}
