// An item as text, for any store: the JSON list [id, lat, lon, version, properties, expires?]. The rank is in the key.
// JSON escapes NUL, line breaks and lone surrogates, so a record is always one line of valid UTF-8.
import { Item } from '../collection/item.ts';

export function encodeItem({ id, lat, lon, version, properties, expires }: Item): string {
  return JSON.stringify(
    expires === undefined ? [id, lat, lon, version, properties] : [id, lat, lon, version, properties, expires],
  );
}

export function decodeItem(rank: number, record: string): Item {
  const fields = JSON.parse(record);
  return new Item(fields[0], fields[1], fields[2], fields[4], rank, fields[3], fields[5]);
}
