import { GeoIndex } from '../geo/geo-index.ts';
import { columnValues, type PlaceTable } from '../io/csv.ts';
import type { Neighbor } from '../search/options.ts';

/** A table of places, served read-only. */
export class FileCollection {
  readonly index: GeoIndex;
  private readonly ids: (string | null)[] | undefined;
  private readonly columns = new Map<string, (string | null)[]>();

  constructor(
    readonly name: string,
    private readonly table: PlaceTable,
    /** The column that votes unless a request names another. */
    readonly label?: string,
  ) {
    if (label !== undefined) this.column(label);
    this.index = GeoIndex.from(table.points);
    this.ids = table.columns.includes('id') ? this.column('id') : undefined;
  }

  column(name: string): (string | null)[] {
    const values = this.columns.get(name) ?? columnValues(this.table, name);
    this.columns.set(name, values);
    return values;
  }

  feature({ index, distance }: Neighbor) {
    const { lat, lon } = this.index.points;
    const { columns, rows } = this.table;
    return {
      type: 'Feature',
      id: this.ids ? (this.ids[index] ?? undefined) : String(index + 1),
      geometry: { type: 'Point', coordinates: [lon[index], lat[index]] },
      properties: Object.fromEntries(columns.map((name, column) => [name, rows[index][column]])),
      distance,
    };
  }
}
