import { GeoIndex } from '../geo/geo-index.ts';
import type { Dataset } from '../io/dataset.ts';
import { InputError } from '../search/errors.ts';
import type { Neighbor } from '../search/options.ts';

/** A file of places, served read-only. */
export class FileCollection {
  readonly index: GeoIndex;
  private readonly columns = new Map<string, (string | null)[]>();

  constructor(
    readonly name: string,
    private readonly places: Dataset,
    /** The column that votes unless a request names another. */
    readonly label?: string,
  ) {
    if (!('lat' in places.points)) throw new InputError(`${places.table.name} was read as vectors. Serve places.`);
    if (label !== undefined) this.column(label);
    this.index = GeoIndex.from(places.points);
  }

  column(name: string): (string | null)[] {
    const values = this.columns.get(name) ?? this.places.labels(name, 'label');
    this.columns.set(name, values);
    return values;
  }

  feature({ index, distance }: Neighbor) {
    const { lat, lon } = this.index.points;
    return {
      type: 'Feature',
      id: this.places.id(index),
      geometry: { type: 'Point', coordinates: [lon[index], lat[index]] },
      properties: this.places.properties(index),
      distance,
    };
  }
}
