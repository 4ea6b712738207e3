// The properties of a table's rows.
//
//   dense    a Column for each name that the header, or else the first row, has
//   sparse   every other cell, in row order: row r has the cells `starts[r]..starts[r + 1]` of `names` and `values`
//
// So a name that few rows have costs by its cells, not by the rows. A row's cells go to the dense columns for as long as
// they come in those columns' order, and are sparse from there on, which keeps the order of its names.
import { withRoom } from '../core/arrays.ts';
import { type Bytes, utf8 } from '../core/bytes.ts';
import { setMember } from '../core/json.ts';
import type { Cell } from './cell.ts';
import { Column, Kind } from './column.ts';
import { type Item, type Properties, spellingOf } from './item.ts';

/** Of a first row's names, so that an odd first row can't make every other row wide. */
export const MOST_DENSE = 64;
/** Past the position of every dense column. */
const PAST_DENSE = 2 ** 30;
const [OPEN, CLOSE, COMMA, COLON] = utf8('{},:');

const isSpelled = ({ kindSet }: Column) => (kindSet & Kind.SPELLED) !== 0;

function readCell(item: Pick<Item, 'properties' | 'spellings'>, name: string, column: Column, entry: number): void {
  if (entry === Kind.ABSENT) return;
  setMember(item.properties, name, column.value(entry) ?? null);
  if (column.kind(entry) !== Kind.SPELLED) return;
  item.spellings ??= {};
  setMember(item.spellings, name, column.written(entry) as string);
}

export class Cells {
  names: string[] = [];
  columns: Column[] = [];
  sparse = { starts: new Int32Array(0), rows: 0, names: new Column(), values: new Column() };
  private positions = new Map<string, number>();
  /** Each name as JSON, with its colon. */
  private keys: Uint8Array[] = [];
  /** Where some properties are hidden, the names of the others. The sparse list is shared, and still holds all. */
  private shown: ReadonlySet<string> | undefined = undefined;

  constructor(names: string[] = []) {
    for (const name of names) this.addColumn(name, new Column());
  }

  get hasSparse(): boolean {
    return this.sparse.rows > 0;
  }

  /** Whether any number keeps its spelling. */
  get hasSpellings(): boolean {
    return this.columns.some(isSpelled) || isSpelled(this.sparse.values);
  }

  /** How many UTF-16 units of text it holds. */
  get textLength(): number {
    return [...this.columns, this.sparse.names, this.sparse.values].reduce((sum, { texts }) => sum + texts.length, 0);
  }

  dense(name: string): Column | undefined {
    const position = this.positions.get(name);
    return position === undefined ? undefined : this.columns[position];
  }

  addColumn(name: string, column: Column): void {
    this.positions.set(name, this.names.push(name) - 1);
    this.columns.push(column);
    this.keys.push(utf8(`${JSON.stringify(name)}:`));
  }

  /** Rows are set in rising order. */
  set(row: number, properties: Properties, spellings?: Item['spellings']): void {
    let next = 0;
    for (const name in properties) {
      if (row === 0 && next === this.names.length && next < MOST_DENSE && !this.positions.has(name))
        this.addColumn(name, new Column());
      const position = next < this.names.length && this.names[next] === name ? next : (this.positions.get(name) ?? -1);
      const isDense = position >= next;
      if (isDense) this.columns[position].set(row, properties[name], spellingOf(spellings, name));
      else this.addSparse(row, name, properties[name], spellingOf(spellings, name));
      next = isDense ? position + 1 : PAST_DENSE;
    }
  }

  addSparse(row: number, name: string, cell: Cell, spelling?: string): void {
    const at = this.openSparse(row);
    this.sparse.names.set(at, name);
    this.sparse.values.set(at, cell, spelling);
  }

  /** The column and the entry of a row's cell, wherever it is kept. */
  find(row: number, name: string): [Column, number] | undefined {
    if (this.shown?.has(name) === false) return undefined;
    const column = this.dense(name);
    if (column?.entryOf(row)) return [column, column.entryOf(row)];
    const { names, values } = this.sparse;
    for (let at = this.firstSparse(row), end = this.firstSparse(row + 1); at < end; at++) {
      if (names.isText(names.entryOf(at), name)) return [values, values.entryOf(at)];
    }
    return undefined;
  }

  /** Visits a row's cells in order. */
  forEach(row: number, visit: (name: string, column: Column, entry: number) => void): void {
    for (let position = 0; position < this.columns.length; position++) {
      const entry = this.columns[position].entryOf(row);
      if (entry !== Kind.ABSENT) visit(this.names[position], this.columns[position], entry);
    }
    const { names, values } = this.sparse;
    for (let at = this.firstSparse(row), end = this.firstSparse(row + 1); at < end; at++) {
      if (this.isShown(at)) visit(names.value(names.entryOf(at)) as string, values, values.entryOf(at));
    }
  }

  /** Puts a row's properties, and the spellings of its numbers, on an item. */
  read(row: number, item: Pick<Item, 'properties' | 'spellings'>): void {
    const { names, columns } = this;
    if (row < this.sparse.rows) this.forEach(row, (name, column, entry) => readCell(item, name, column, entry));
    else for (let at = 0; at < columns.length; at++) readCell(item, names[at], columns[at], columns[at].entryOf(row));
  }

  /** Writes a row's properties as a JSON object. */
  writeJson(row: number, bytes: Bytes): void {
    const { columns, keys } = this;
    let mark = OPEN;
    for (let position = 0; position < columns.length; position++) {
      const entry = columns[position].entryOf(row);
      if (entry === Kind.ABSENT) continue;
      bytes.byte(mark);
      bytes.append(keys[position]);
      columns[position].writeJson(entry, bytes);
      mark = COMMA;
    }
    const { names, values } = this.sparse;
    for (let at = this.firstSparse(row), end = this.firstSparse(row + 1); at < end; at++) {
      if (!this.isShown(at)) continue;
      bytes.byte(mark);
      names.writeJson(names.entryOf(at), bytes);
      bytes.byte(COLON);
      values.writeJson(values.entryOf(at), bytes);
      mark = COMMA;
    }
    if (mark === OPEN) bytes.byte(OPEN);
    bytes.byte(CLOSE);
  }

  /** Returns what copies a row of `source` to a row here. */
  copier(source: Cells): (row: number, sourceRow: number) => void {
    if (source.shown || source.names.some((name, position) => name !== this.names[position])) {
      return (row, sourceRow) => {
        const item: Pick<Item, 'properties' | 'spellings'> = { properties: {} };
        source.read(sourceRow, item);
        this.set(row, item.properties, item.spellings);
      };
    }
    const copiers = source.columns.map((column, position) => this.columns[position].copier(column));
    const copyName = this.sparse.names.copier(source.sparse.names);
    const copyValue = this.sparse.values.copier(source.sparse.values);
    return (row, sourceRow) => {
      for (let position = 0; position < copiers.length; position++) copiers[position](row, sourceRow);
      for (let from = source.firstSparse(sourceRow), end = source.firstSparse(sourceRow + 1); from < end; from++) {
        const at = this.openSparse(row);
        copyName(at, from);
        copyValue(at, from);
      }
    };
  }

  /** The same cells, with each dense column as `change` gives it, or left out. It shares them. */
  map(change: (column: Column, name: string) => Column | undefined): Cells {
    const cells = new Cells();
    for (const [position, name] of this.names.entries()) {
      const column = change(this.columns[position], name);
      if (column) cells.addColumn(name, column);
    }
    cells.sparse = this.sparse;
    cells.shown = this.shown;
    return cells;
  }

  /** The same cells, as if no row had any other property. */
  only(names: ReadonlySet<string>): Cells {
    const cells = this.map((column, name) => (names.has(name) ? column : undefined));
    cells.shown = names;
    return cells;
  }

  /** Each name's sparse cells, side by side and so with no regard to their rows. */
  sparseByName(): Map<string, Column> {
    const { names, values } = this.sparse;
    const columns = new Map<string, Column>();
    for (let at = 0; at < names.size; at++) {
      const name = names.value(names.entryOf(at)) as string;
      const column = columns.get(name) ?? new Column();
      columns.set(name, column);
      column.set(column.size, values.value(values.entryOf(at)));
    }
    return columns;
  }

  private isShown(at: number): boolean {
    const { names } = this.sparse;
    return this.shown === undefined || this.shown.has(names.value(names.entryOf(at)) as string);
  }

  private firstSparse(row: number): number {
    const { starts, rows, names } = this.sparse;
    return row < rows ? starts[row] : names.size;
  }

  /** Where the row's next sparse cell goes. */
  private openSparse(row: number): number {
    const { sparse } = this;
    if (row >= sparse.rows) {
      sparse.starts = withRoom(sparse.starts, row + 1).fill(sparse.names.size, sparse.rows, row + 1);
      sparse.rows = row + 1;
    }
    return sparse.names.size;
  }
}
