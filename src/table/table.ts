// The only store of rows: ids, one geometry and the properties, all in typed arrays. Rows are added and never changed.
import type { List } from '../core/arrays.ts';
import { touch } from '../core/cache.ts';
import { Refusal } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { Cells } from './cells.ts';
import { Column, Kind } from './column.ts';
import type { Geometry } from './geometry.ts';
import type { Ids } from './ids.ts';
import { type Item, type Properties, propertyOf } from './item.ts';
import { INDEXED_SHAPE_GROWTH, PlaceGeometry } from './places.ts';

/** Works something out from a table, such as an index of a column. */
export type Derivation<Value> = (table: Table) => Steps<Value>;

interface Derived {
  derivation: Derivation<unknown>;
  /** Undefined once it is done. Whoever needs the value runs the next step, so the work stops when nobody does. */
  steps: Steps<unknown> | undefined;
  value?: unknown;
  usedAt: number;
}

const MOST_DERIVED = 32;
/** What was used this lately is worked out for a table's successor too, before any query has to wait for it. */
const IN_USE_MS = 600_000;
/** Without a use for what `prefetch` reads, the compiler would drop the reads. */
const fetched = new Int32Array(1);
const NO_CELLS = new Column();

/** What a stored row has beyond a file's. */
export interface History {
  ranks: Float64Array;
  versions: Float64Array;
}

let tableCount = 0;

export class Table {
  /** No other table of this thread has it, but for its aliases. */
  readonly serial = ++tableCount;
  /** Itself, or the table that it is an alias of. */
  readonly origin: Table = this;
  /** Each Feature's foreign members. */
  members = new Column();
  /** Milliseconds since 1970. */
  expires = new Column();
  /** Without it, a row's rank and version are its number. */
  history: History | undefined = undefined;
  private readonly derived = new Map<string, Derived>();
  /** Columns that are put together from sparse or nested cells, and how many rows each covers. */
  private readonly gathered = new Map<string, { column: Column; size: number }>();

  constructor(
    public size: number,
    readonly ids: Ids,
    readonly geometry: Geometry,
    readonly cells = new Cells(),
  ) {}

  /** Roughly the memory that it takes, with its index. */
  get bytes(): number {
    const { size, cells, members, geometry } = this;
    const shapes = geometry instanceof PlaceGeometry ? geometry.shapes.bytes * INDEXED_SHAPE_GROWTH : 0;
    return (
      shapes +
      size * (120 + 12 * cells.columns.length) +
      20 * cells.sparse.names.size +
      cells.textLength +
      members.texts.length
    );
  }

  /** Roughly how many vertices a row's shape has, or all the shapes. */
  vertices(row?: number): number {
    return this.geometry instanceof PlaceGeometry ? this.geometry.shapes.vertices(row) : 0;
  }

  rank(row: number): number {
    return this.history ? this.history.ranks[row] : row;
  }

  /** Infinity for a row that never expires. */
  expiry(row: number): number {
    const entry = this.expires.entryOf(row);
    return entry === Kind.ABSENT ? Infinity : this.expires.amount(entry);
  }

  /**
   * A row's parts lie in a dozen arrays, and fetching one from memory takes longer than all the work on it. Calling this
   * for several rows in a loop of its own lets those fetches overlap.
   */
  prefetch(row: number): void {
    const { geometry, history } = this;
    const { columns } = this.cells;
    let sum = this.ids.touch(row) + this.expires.touch(row);
    for (let position = 0; position < columns.length; position++) sum += columns[position].touch(row);
    if (geometry instanceof PlaceGeometry) sum += +(geometry.lat[row] > geometry.lon[row]);
    if (history) sum += +(history.ranks[row] > history.versions[row]);
    fetched[0] = sum;
  }

  /** Where a row is, its rank, its version and its expiry, as an item with no properties. */
  bareItem(row: number): Item {
    const places = this.geometry instanceof PlaceGeometry ? this.geometry : undefined;
    const item: Item = {
      id: this.ids.at(row),
      lat: places ? places.lat[row] : Number.NaN,
      lon: places ? places.lon[row] : Number.NaN,
      properties: {},
      rank: this.rank(row),
      version: this.history ? this.history.versions[row] : row,
    };
    if (this.expires.entryOf(row)) item.expires = this.expiry(row);
    return item;
  }

  item(row: number, withShape = true): Item {
    const places = this.geometry instanceof PlaceGeometry ? this.geometry : undefined;
    const item = this.bareItem(row);
    this.cells.read(row, item);
    const height = places?.height(row);
    if (height !== undefined) item.height = height;
    if (withShape && places?.shapes.has(row)) item.geometry = places.shape(row);
    if (this.members.entryOf(row)) item.members = this.members.value(this.members.entryOf(row)) as Properties;
    return item;
  }

  /** Its rows as items, each made when it is asked for. */
  items(): List<Item> {
    return { length: this.size, at: (row) => this.item(row) };
  }

  /**
   * A property of every row. `a.b` is the property of that name or, failing that, `b` inside `a`.
   * With `orId`, as for `id` in a filter, a row that lacks the property has its own id in its place.
   */
  *column(name: string, orId = false): Steps<Column> {
    const { cells } = this;
    const dot = name.indexOf('.');
    const outer = dot < 0 ? undefined : name.slice(0, dot);
    const isAllDense = !orId && !cells.hasSparse && (outer === undefined || !cells.dense(outer));
    if (isAllDense) return cells.dense(name) ?? NO_CELLS;

    const key = orId ? '' : `.${name}`;
    const gathered = touch(
      this.gathered,
      key,
      this.gathered.get(key) ?? { column: new Column(), size: 0 },
      MOST_DERIVED,
    );
    const { column } = gathered;
    column.style ??= cells.dense(name)?.style;
    while (gathered.size < this.size) {
      const row = gathered.size++;
      const own = cells.find(row, name);
      const around = own || outer === undefined ? undefined : cells.find(row, outer);
      const nested = around?.[0].value(around[1]);
      const { value = null, spelling } = own ? own[0].reading(own[1]) : {};
      const cell = isObject(nested) ? propertyOf(nested, name.slice(dot + 1)) : value;
      column.set(row, cell ?? (orId ? this.ids.at(row) : undefined), spelling);
      if (row % 64 === 63) yield;
    }
    return column;
  }

  /** What `derivation` gives for this table, which must be complete. It is worked out once, and kept under `key`. */
  *derive<Value>(key: string, derivation: Derivation<Value>): Steps<Value> {
    const derived = this.derived.get(key) ?? this.begin(key, derivation, 0);
    derived.usedAt = Date.now();
    return derived.steps ? yield* this.complete(key, derived) : (derived.value as Value);
  }

  /** Works out what is in use in the tables that this one takes over from. */
  *succeed(tables: Table[]): Steps {
    for (const [key, { derivation, usedAt }] of tables.flatMap(({ derived }) => [...derived])) {
      if (Date.now() - usedAt > IN_USE_MS) continue;
      const derived = this.derived.get(key) ?? this.begin(key, derivation, usedAt);
      derived.usedAt = Math.max(derived.usedAt, usedAt);
      try {
        yield* this.complete(key, derived);
      } catch (error) {
        // What there is no room for is refused to the query that needs it, and must not stop a write.
        if (!(error instanceof Refusal)) throw error;
      }
    }
  }

  /** The same rows with other ids, another geometry or other cells. It shares the rest. */
  with({ ids = this.ids, geometry = this.geometry, cells = this.cells }: Partial<Table>): Table {
    return Object.assign(new Table(this.size, ids, geometry, cells), { members: this.members });
  }

  /** The same rows with only these properties, and no foreign members. It shares the rest. */
  only(names: ReadonlySet<string>): Table {
    const { size, ids, geometry, cells, expires, history } = this;
    return Object.assign(new Table(size, ids, geometry, cells.only(names)), { expires, history });
  }

  /**
   * The same table as another object, for a segment from which other rows are gone. It shares all that is derived, but
   * not what is kept by table about the rows that are gone.
   */
  alias(): Table {
    return Object.assign(new Table(this.size, this.ids, this.geometry, this.cells), this);
  }

  /** A file's table with these rows alone. */
  *select(rows: Int32Array, ids: Ids): Steps<Table> {
    const table = new Table(rows.length, ids, this.geometry.select(rows), new Cells(this.cells.names));
    const copy = table.cells.copier(this.cells);
    yield* forEach(rows.length, (row) => copy(row, rows[row]));
    return table;
  }

  private begin(key: string, derivation: Derivation<unknown>, usedAt: number): Derived {
    if (this.derived.size >= MOST_DERIVED) {
      const [stalest] = [...this.derived].reduce((a, b) => (b[1].usedAt < a[1].usedAt ? b : a));
      this.derived.delete(stalest);
    }
    const derived = { derivation, steps: derivation(this), usedAt };
    this.derived.set(key, derived);
    return derived;
  }

  private *complete<Value>(key: string, derived: Derived): Steps<Value> {
    while (derived.steps) {
      try {
        const step = derived.steps.next();
        if (step.done) Object.assign(derived, { steps: undefined, value: step.value });
      } catch (error) {
        // A generator that has thrown would seem to be done, so those who wait for it start another.
        derived.steps = derived.derivation(this);
        this.derived.delete(key);
        throw error;
      }
      if (derived.steps) yield;
    }
    return derived.value as Value;
  }
}
