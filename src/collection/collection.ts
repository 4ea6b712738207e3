import { InputError, optionError, show } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { msg } from '../core/message.ts';
import { checkOptionNames, checkValue, checkValues, offeredIn } from '../core/options.ts';
import { runQuery, type Signal } from '../core/scheduler.ts';
import { forEach, forEachWeighed, type Steps } from '../core/steps.ts';
import { Filter } from '../filter/filter.ts';
import { type Answers, ask, neighborsOf, prefetchNeighbors } from '../query/ask.ts';
import { type ListQuery, list } from '../query/list.ts';
import { QUESTION_OPTIONS } from '../query/options.ts';
import { type Queries, type Question, toQuestion } from '../query/question.ts';
import type { PlaceMetric } from '../search/options.ts';
import { findNonNumber } from '../table/amounts.ts';
import type { Geometry, Point, Points } from '../table/geometry.ts';
import { type Item, type Properties, workOfVertices } from '../table/item.ts';
import { PlaceGeometry } from '../table/places.ts';
import { liveCount, type Row, type Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { Models } from './models.ts';
import { cellOf, NO_QUERY, refuseQueryNames } from './query-cells.ts';
import { Segments } from './segments.ts';

export interface Settings {
  /** The property that votes unless a query names another. */
  label?: string;
  /** The property that the service's `datetime` tests. */
  time?: string;
}

export interface NearestQuery {
  k?: number;
  /** Every item at most this far, in place of `k` and `maxDistance`. */
  within?: number;
  /** Also every item that is as near as the k-th. */
  ties?: boolean;
  /** Answer for each value of this property. */
  per?: string;
  metric?: PlaceMetric;
  maxDistance?: number;
  minDistance?: number;
  filter?: Filter;
  /** The last hit of the previous page. */
  after?: { distance: number; rank: number };
  /** An id to leave out. In the filter, `query.NAME` is that item's property. */
  except?: string;
  /** What `query.NAME` stands for, in place of those of `except`. */
  properties?: Properties;
  /** Stops a long query, such as an AbortSignal does. */
  signal?: Signal;
}

export interface Hit {
  item: Item;
  distance: number;
  /** With `per`, in the answer of `nearest`: the item's value. */
  group?: string;
}

const LIST_OPTIONS = ['box', 'heights', 'filter', 'limit', 'after', 'signal'];
const PLACES = new PlaceGeometry();

/**
 * Items in memory, searched exactly while they change. Each answer reflects one moment.
 * Writes go through a Catalog, which makes them durable and then applies them to `rows`.
 */
export class Collection {
  /** @internal */
  readonly models: Models;

  /** @internal */
  protected constructor(
    readonly name: string,
    public settings: Settings,
    /** @internal */
    readonly rows: Segments,
    /** @internal The one table of a file that is served as it is. */
    readonly file: Table | undefined,
  ) {
    this.models = new Models(this);
  }

  /** @internal The table is indexed. A stored one has ranks, in whose order it is. */
  static async of(name: string, settings: Settings, table?: Table): Promise<Collection> {
    return new Collection(name, settings, await Segments.of(table), table?.history ? undefined : table);
  }

  /** @internal It stands for the kind of points that the collection holds, and need not hold any. */
  get geometry(): Geometry {
    return this.file?.geometry ?? PLACES;
  }

  /** @internal As they are at this moment. */
  get segments(): readonly Segment[] {
    return this.rows.current;
  }

  get size(): number {
    return liveCount(this.segments);
  }

  /** Changes whenever the items do. It means nothing to another process. */
  get revision(): number {
    return this.rows.revision;
  }

  get(id: string): Item | undefined {
    const found = this.find(id);
    return found?.table.item(found.row);
  }

  /** @internal */
  find(id: string): Row | undefined {
    const found = typeof id === 'string' ? this.rows.find(id) : undefined;
    return found?.isExpired ? undefined : found;
  }

  /** The `k` nearest items, by distance and then by rank. */
  async nearest(point: Point, query: NearestQuery = {}): Promise<Hit[]> {
    const question = checkQuestion('nearest', this, query);
    const answers = await this.askAbout(point, question, query);
    return question.per === undefined ? hitsOf(answers) : runQuery(groupedHits(answers, question.per), query.signal);
  }

  /** The first `limit` items (all, by default) in a box and past a rank, by rank. */
  async list(query: ListQuery & { signal?: Signal } = {}): Promise<Item[]> {
    checkListQuery(query);
    return runQuery(itemsOf(list(this.segments, query)), query.signal);
  }

  /** Merges all writes so far into one static index. It happens by itself, and never changes an answer. */
  fold(): Promise<void> {
    return this.rows.mergeAll();
  }

  /** @internal Answers a library caller's question about one point. */
  askAbout(point: Point, question: Question, query: NearestQuery): Answers | Promise<Answers> {
    const asking = ask(this.segments, question, this.queryAt(point, query), { neighbors: true, shares: true });
    return runQuery(asking, query.signal);
  }

  /** @internal */
  queryAt(point: Point, { except, properties, filter }: NearestQuery): Queries<Point, Points> {
    this.geometry.check(point);
    if (properties !== undefined && !isObject(properties)) {
      throw optionError(`properties must be an object, but got ${show(properties)}.`, 'properties', properties);
    }
    const found = except === undefined ? undefined : this.find(except);
    const source = properties ? { properties, id: except } : found;
    if (!source) refuseQueryNames(filter, "the query has none. Give properties, or an item's id as except");
    return {
      point,
      except: found && [found.table.rank(found.row)],
      cells: source && ((_, name, type) => cellOf(source, name, type)),
    };
  }

  /** @internal A file's column is judged whole, and is an error if it holds text that is no number or placeholder. */
  *checkNumbers(name: string, optionName = 'value'): Steps {
    const { file } = this;
    if (file === undefined) return;
    const fault = yield* file.derive(`non-number ${optionName} ${name}`, function* (table) {
      const column = yield* table.column(name);
      let hasNumber = false;
      yield* forEach(column.entryCount, (entry) => {
        hasNumber ||= !Number.isNaN(column.amount(entry));
      });
      return hasNumber ? yield* findNonNumber(column, name, optionName) : 'no number';
    });
    if (fault === undefined) return;
    if (fault !== 'no number')
      throw new InputError(msg`${show(this.name)}, item ${show(file.ids.at(fault.row))}: ${fault.why}`);
    const lack = optionName === 'value' ? 'average. Name another, or use classify' : `${optionName}. Name another`;
    throw new InputError(`The property ${show(name)} of ${show(this.name)} is never a number, so it has no ${lack}.`);
  }
}

const KNOWN_NAMES = new Map(
  Object.entries(QUESTION_OPTIONS).map(([kind, declared]) => [
    kind,
    [...offeredIn('library', declared).map(([name]) => name), 'after', 'except', 'properties', 'signal'],
  ]),
);

export function checkFilter(filter: unknown): void {
  if (!filter || filter instanceof Filter) return;
  throw optionError(`filter must be what parseFilter gives, but got ${show(filter)}.`, 'filter', filter);
}

export function checkListQuery(query: ListQuery): void {
  checkOptionNames(query, LIST_OPTIONS);
  checkFilter(query.filter);
  refuseQueryNames(query.filter, NO_QUERY);
  if (query.limit !== undefined && query.limit !== Infinity) checkValue('limit', query.limit, 'count');
}

/** The question that a library caller's options make. */
export function checkQuestion<K extends Question['kind']>(
  kind: K,
  collection: Collection,
  query: object & Pick<NearestQuery, 'after'>,
) {
  checkOptionNames(query, KNOWN_NAMES.get(kind) as string[]);
  checkValues(QUESTION_OPTIONS[kind], query);
  const question = toQuestion(kind, query, collection.segments);
  checkFilter(question.filter);
  if (query.after && question.per !== undefined) {
    throw optionError('With per, the answer comes whole and has no pages. Leave out after.', 'after');
  }
  if (kind === 'nearest') question.after = query.after;
  return question;
}

export function hitsOf(answers: Answers, answer = 0): Hit[] {
  prefetchNeighbors(answers, answer);
  return neighborsOf(answers, answer).map(({ table, row, distance }) => ({ item: table.item(row), distance }));
}

function* groupedHits(answers: Answers, per: string): Steps<Hit[]> {
  const hits: Hit[] = [];
  for (const { table, row, distance } of neighborsOf(answers, 0)) {
    const column = yield* table.column(per);
    const group = column.label(column.entryOf(row)) as string;
    if (hits.push({ item: table.item(row), distance, group }) % 256 === 0) yield;
  }
  return hits;
}

function* itemsOf(listing: Steps<Row[]>): Steps<Item[]> {
  const rows = yield* listing;
  const items: Item[] = [];
  yield* forEachWeighed(rows.length, (at) => {
    const { table, row } = rows[at];
    items.push(table.item(row));
    return workOfVertices(table.vertices(row));
  });
  return items;
}
