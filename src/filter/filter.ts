import { InputError, show } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { AnyPlace } from '../geo/features.ts';
import { wrapLongitude } from '../geo/places.ts';
import { countVertices } from '../shape/geometry.ts';
import { ShapeIndex } from '../shape/shape-index.ts';
import { type Item, type Properties, propertyOf, spellingOf } from '../table/item.ts';
import { bind, fixedPart, queryNamesOf } from './bind.ts';
import { shapeOf } from './spatial.ts';
import { type Condition, equatedWith, joined, propertiesOf, type Spatial, spatialParts } from './tree.ts';
import { type Truth, truthOf } from './truth.ts';

const reader =
  (name: string) =>
  ({ properties, id, spellings }: Pick<Item, 'properties' | 'spellings'> & { id?: string }) => ({
    value: propertyOf(properties, name) ?? (name === 'id' ? (id ?? null) : null),
    spelling: spellingOf(spellings, name),
  });

const placeMeets = (place: AnyPlace, part: Spatial) => ShapeIndex.from([place]).intersecting(shapeOf(part)).length > 0;

const itemIntersects =
  (part: Spatial) =>
  ({ lat, lon, geometry }: Item) =>
    geometry === undefined ? shapeOf(part).covers(lat, wrapLongitude(lon)) : placeMeets(geometry as AnyPlace, part);

/** A parsed condition on properties and on the geometry. */
export class Filter {
  #itemTruth: Truth<Item> | undefined;

  constructor(
    /** @internal */
    readonly condition: Condition,
  ) {}

  /** The names that it mentions. */
  get properties(): string[] {
    return propertiesOf(this.condition);
  }

  /** The cells of the query that it mentions, as `query.NAME`. */
  get queryProperties(): string[] {
    return queryNamesOf(this.condition);
  }

  /** The filter for one query, given that query's cell of each name. */
  bind(cellOf: (name: string) => Json): Filter {
    return new Filter(bind(this.condition, cellOf));
  }

  /** @internal The cure for a name that no item has, if it stands where text would. A shell removes quotes, too. */
  quotingCure(name: string): string | undefined {
    const subject = equatedWith(this.condition, name);
    if (subject === undefined) return undefined;
    return `To compare ${show(subject)} with text, write '${name.replaceAll("'", "''")}' in single quotes.`;
  }

  /** @internal As much of it as is the same for every query. */
  get fixed(): Filter | undefined {
    const condition = fixedPart(this.condition);
    return condition && new Filter(condition);
  }

  /** @internal In all its geometries. */
  get vertices(): number {
    return spatialParts(this.condition).reduce((sum, { geometry }) => sum + countVertices(geometry), 0);
  }

  /**
   * Whether an item with these properties passes. The name `id` stands for its own id, unless it has such a property.
   * S_INTERSECTS needs its `place`: `{ lat, lon }`, a GeoJSON geometry or a Feature.
   */
  test(properties: Properties, id?: string, place?: AnyPlace): boolean {
    const intersects = (part: Spatial) => {
      if (place === undefined)
        throw new InputError('The filter has S_INTERSECTS. Give the geometry as the third argument.');
      return () => placeMeets(place, part);
    };
    return truthOf(this.condition, { reader, intersects })({ properties, id }) === true;
  }

  /** @internal As a row of a table would be judged, with the spellings of its numbers. */
  testItem(item: Item): boolean {
    this.#itemTruth ??= truthOf<Item>(this.condition, { reader, intersects: itemIntersects });
    return this.#itemTruth(item) === true;
  }

  /** What passes both. */
  and(other: Filter | undefined): Filter {
    return other ? new Filter(joined('and', [this.condition, other.condition])) : this;
  }
}
