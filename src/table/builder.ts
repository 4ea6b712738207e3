import { withRoom } from '../core/arrays.ts';
import { Cells } from './cells.ts';
import type { Item } from './item.ts';
import { PlaceGeometry } from './places.ts';
import { Table } from './table.ts';
import { Texts } from './texts.ts';

/** Adds stored items to a table, which can be read all the while. */
export class TableBuilder {
  readonly table: Table;
  readonly places: PlaceGeometry;
  readonly ids = new Texts();
  private readonly history = { ranks: new Float64Array(0), versions: new Float64Array(0) };

  /** It takes the dense columns of the table it is `like`, so that rows are quick to copy between the two. */
  constructor(like?: Table, isRecent = false) {
    this.places = new PlaceGeometry(undefined, isRecent);
    this.table = new Table(0, this.ids, this.places, new Cells(like?.cells.names));
    this.table.history = this.history;
  }

  push(item: Item): void {
    const { table } = this;
    const row = this.addRow(item.rank, item.version);
    this.ids.push(item.id);
    this.places.push(item.lat, item.lon, item.height, item.geometry);
    table.cells.set(row, item.properties, item.spellings);
    table.expires.set(row, item.expires);
    table.members.set(row, item.members);
  }

  /** Makes room for `size` rows of these tables, so that no large array has to move while they are copied. */
  reserve(size: number, sources: Table[]): void {
    const { table, history } = this;
    history.ranks = withRoom(history.ranks, size);
    history.versions = withRoom(history.versions, size);
    this.places.reserve(size);
    this.places.shapes.reserve(sources.reduce((sum, source) => sum + source.vertices(), 0));
    this.ids.reserve(
      size,
      sources.reduce((sum, { ids }) => sum + (ids as Texts).length, 0),
    );
    for (const [position, name] of table.cells.names.entries()) {
      table.cells.columns[position].reserve(
        size,
        sources.flatMap(({ cells }) => cells.dense(name) ?? []),
      );
    }
  }

  /** Returns what adds a row of another builder's table. */
  copier(source: Table): (sourceRow: number) => void {
    const { table } = this;
    const { ranks, versions } = source.history as typeof this.history;
    const places = source.geometry as PlaceGeometry;
    const copyCells = table.cells.copier(source.cells);
    const copyExpiry = table.expires.copier(source.expires);
    const copyMembers = table.members.copier(source.members);
    return (from) => {
      const row = this.addRow(ranks[from], versions[from]);
      this.ids.push(source.ids as Texts, from);
      this.places.copy(places, from);
      copyCells(row, from);
      copyExpiry(row, from);
      copyMembers(row, from);
    };
  }

  /** Frees what only adding rows needs. */
  seal(): void {
    const { cells, expires, members } = this.table;
    for (const column of [...cells.columns, cells.sparse.names, cells.sparse.values, expires, members]) column.seal();
  }

  private addRow(rank: number, version: number): number {
    const { history } = this;
    const row = this.table.size++;
    history.ranks = withRoom(history.ranks, row + 1);
    history.versions = withRoom(history.versions, row + 1);
    history.ranks[row] = rank;
    history.versions[row] = version;
    return row;
  }
}
