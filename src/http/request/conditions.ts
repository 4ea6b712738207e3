// ETags and conditional requests (RFC 9110, section 13).
import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { featureText } from '../../collection/feature.ts';
import type { Precondition } from '../../collection/planner.ts';
import type { Item } from '../../table/item.ts';
import type { PlaceGeometry } from '../../table/places.ts';
import type { Row } from '../../table/segment.ts';
import { Shapes } from '../../table/shapes.ts';

/** A version alone would repeat for other content, after a restore into a new store or an edit to a served file. */
function tagWith(item: Item, shape?: Float64Array): string {
  const hash = createHash('sha256').update(featureText(item));
  return `"${item.version}-${(shape ? hash.update(shape) : hash).digest('base64url').slice(0, 16)}"`;
}

/** A shape is hashed as its numbers, which is many times quicker than as text. */
export function tagOf(item: Item): string {
  if (item.geometry === undefined) return tagWith(item);
  const shapes = new Shapes();
  shapes.set(0, item.geometry);
  return tagWith({ ...item, geometry: undefined }, shapes.run(0));
}

export const tagOfRow = ({ table, row }: Row) =>
  tagWith(
    table.item(row, false),
    table.vertices(row) > 0 ? (table.geometry as PlaceGeometry).shapes.run(row) : undefined,
  );

function names(header: string, tag: string | undefined, allowsWeak: boolean): boolean {
  if (tag === undefined) return false;
  const listed = header.split(',').map((entry) => entry.trim());
  return listed.includes('*') || listed.includes(tag) || (allowsWeak && listed.includes(`W/${tag}`));
}

/** `tag` is undefined if there is no such item. */
export const meetsIfMatch = ({ headers }: IncomingMessage, tag: string | undefined) =>
  headers['if-match'] === undefined || names(headers['if-match'], tag, false);

export const meetsIfNoneMatch = ({ headers }: IncomingMessage, tag: string | undefined) =>
  headers['if-none-match'] === undefined || !names(headers['if-none-match'], tag, true);

export function preconditionOf(request: IncomingMessage): Precondition {
  return (_version, item) => {
    if (request.headers['if-match'] === undefined && request.headers['if-none-match'] === undefined) return true;
    const tag = item && tagOf(item);
    return meetsIfMatch(request, tag) && meetsIfNoneMatch(request, tag);
  };
}
