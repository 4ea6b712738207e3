// `catalog.watch`: a watch whose events hold items.
import { createHash } from 'node:crypto';
import { type Collection, checkListQuery, checkQuestion, type NearestQuery } from '../../collection/collection.ts';
import { missingItem } from '../../collection/planner.ts';
import { InputError, optionError, show } from '../../core/errors.ts';
import type { Steps } from '../../core/steps.ts';
import { ask, neighborsOf } from '../../query/ask.ts';
import { type ListQuery, list } from '../../query/list.ts';
import { Shape } from '../../shape/shape.ts';
import type { Point } from '../../table/geometry.ts';
import type { Item } from '../../table/item.ts';
import type { Edit } from './edits.ts';
import { type Found, reachOfList, reachOfNearest } from './reach.ts';
import type { WatchedAnswer, Watches } from './watch.ts';

/** What to be near: a place, an item wherever it moves, or whatever `nearest` takes, such as a Shape or a vector. */
export type WatchCentre = { lat: number; lon: number } | { id: string } | { point: Point };

/** With a centre, the options of `nearest`. Without, those of `list`. The signal ends the watch. */
export type WatchQuery = ((WatchCentre & NearestQuery) | ListQuery) & { signal?: AbortSignal };

/** Around a centre it has a `distance`, and with `per` a `group`. */
export type WatchedItem = Item & { distance?: number; group?: string };

/** To keep a list in order: take out the item with that id, if it is there, and put the new one in at `index`. */
export type WatchEvent =
  | { type: 'snapshot'; items: WatchedItem[] }
  | { type: 'enter' | 'update'; id: string; item: WatchedItem; index: number }
  | { type: 'exit'; id: string };

type Given = Partial<{ lat: number; lon: number; id: string; point: Point }> & NearestQuery;
type Read = WatchedAnswer & { per?: string };

function* itemOf({ table, row, distance }: Found, per?: string, withShape = true): Steps<WatchedItem> {
  const item: WatchedItem = table.item(row, withShape);
  if (distance !== undefined) item.distance = distance;
  const column = per === undefined ? undefined : yield* table.column(per);
  if (column) item.group = column.label(column.entryOf(row)) as string;
  yield;
  return item;
}

/** The version stands for a shape, which may be long. */
function* digestOf(found: Found): Steps<string> {
  const text = JSON.stringify(yield* itemOf(found, undefined, false));
  return createHash('sha1').update(text).digest('base64');
}

function* readList(collection: Collection, query: ListQuery): Steps<Read> {
  checkListQuery(query);
  const rows = yield* list(collection.segments, query);
  const reach = () => reachOfList(collection, query, query.limit ?? Infinity, rows);
  return { collection, rows, reach, digest: (at) => digestOf(rows[at]) };
}

function* readNearest(collection: Collection, { lat, lon, id, point, ...options }: Given): Steps<Read> {
  if (+((lat ?? lon) !== undefined) + +(id !== undefined) + +(point !== undefined) > 1) {
    throw new InputError('A watch has one centre. Give either lat and lon, or id, or point.');
  }
  if (id !== undefined && options.except !== undefined) {
    throw optionError('A watch around an id leaves that item out. Leave out except, or use a filter.', 'except');
  }
  const question = checkQuestion('nearest', collection, options);
  const except = id ?? options.except;
  const centre = except === undefined ? undefined : collection.find(except);
  let around = point ?? ({ lat, lon } as Point);
  if (id !== undefined) {
    if (centre === undefined) throw missingItem(collection.name, id);
    const shape = centre.table.geometry.shape(centre.row);
    around = shape ? Shape.over(shape) : centre.table.geometry.point(centre.row);
  }
  const { segments } = collection;
  const origin = { ...collection.queryAt(around, { ...options, except }), point: around };
  const rows = neighborsOf(yield* ask(segments, question, origin, { neighbors: true }), 0);
  const reach = () => reachOfNearest({ segments, question, origin }, rows);
  return { collection, rows, centre, reach, per: question.per, digest: (at) => digestOf(rows[at]) };
}

function* eventsOf({ rows, per }: Read, edits?: Edit[]): Steps<WatchEvent[]> {
  if (edits === undefined) {
    const items: WatchedItem[] = [];
    for (const found of rows) items.push(yield* itemOf(found, per));
    return [{ type: 'snapshot', items }];
  }
  const events: WatchEvent[] = [];
  for (const edit of edits) {
    if (edit.type === 'exit') events.push(edit);
    else events.push({ type: edit.type, id: edit.id, item: yield* itemOf(rows[edit.at], per), index: edit.index });
  }
  return events;
}

export async function* watchItems(
  catalog: { watches: Watches; closing: AbortSignal; get(name: string): Collection },
  name: string,
  { signal = new AbortController().signal, ...query }: WatchQuery,
): AsyncGenerator<WatchEvent, void, undefined> {
  if (!(signal instanceof AbortSignal)) {
    throw optionError(`signal must be an AbortSignal, but got ${show(signal)}.`, 'signal', signal);
  }
  if (catalog.closing.aborted) return;
  const hasCentre = ['lat', 'lon', 'id', 'point'].some((member) => member in query);
  const read = () =>
    hasCentre ? readNearest(catalog.get(name), query as Given) : readList(catalog.get(name), query as ListQuery);
  for await (const events of catalog.watches.open(name, { read, present: eventsOf, signal })) {
    for (const event of events) {
      if (signal.aborted) return;
      yield event;
    }
  }
}
