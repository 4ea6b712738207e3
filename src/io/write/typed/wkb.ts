// Geometries as ISO WKB, with what GeoParquet's metadata says of them.
import type { Bytes } from '../../../core/bytes.ts';
import { forEachPart, type GeoJsonGeometry, type Position } from '../../../shape/geometry.ts';
import { GEOMETRY_TYPES } from '../../../shape/wkt.ts';

const codeOf = (type: string) => GEOMETRY_TYPES.indexOf(type) + 1;
const POINT = codeOf('Point');
const WITH_HEIGHT = 1000;
const LITTLE_ENDIAN = 1;

/** The fewest and the most numbers that a position of a checked geometry has. */
function dimensionsOf(geometry: GeoJsonGeometry): [fewest: number, most: number] {
  let [fewest, most] = [Infinity, 0];
  forEachPart(geometry, (_, paths) => {
    for (const path of paths) {
      for (const { length } of path) {
        fewest = Math.min(fewest, length);
        most = Math.max(most, length);
      }
    }
  });
  return [fewest, most];
}

/** Whether WKB in GeoParquet holds all of it. That has no measures, and a height for every position or for none. */
export function fitsWkb(geometry: GeoJsonGeometry): boolean {
  const [fewest, most] = dimensionsOf(geometry);
  return fewest === most && most <= 3;
}

export class WkbWriter {
  private readonly types = new Set<string>();
  private hasPoints = false;
  private west = Infinity;
  private south = Infinity;
  private east = -Infinity;
  private north = -Infinity;

  constructor(private readonly bytes: Bytes) {}

  point(lon: number, lat: number): void {
    this.hasPoints = true;
    this.bytes.byte(LITTLE_ENDIAN);
    this.bytes.uint32(POINT);
    this.place(lon, lat);
  }

  shape(geometry: GeoJsonGeometry): void {
    const hasHeight = dimensionsOf(geometry)[0] > 2;
    this.types.add(hasHeight ? `${geometry.type} Z` : geometry.type);
    this.geometry(geometry, hasHeight);
  }

  /** The types and the box of what was written. */
  describe(): { geometryTypes: string[]; bbox: number[] } {
    const geometryTypes = [...this.types, ...(this.hasPoints ? ['Point'] : [])];
    return { geometryTypes, bbox: geometryTypes.length > 0 ? [this.west, this.south, this.east, this.north] : [] };
  }

  private geometry(geometry: GeoJsonGeometry, hasHeight: boolean): void {
    const { bytes } = this;
    const list = <Item>(items: Item[], write: (item: Item) => void) => {
      bytes.uint32(items.length);
      for (const item of items) write(item);
    };
    const position = ([lon, lat, height]: Position) => {
      // WKB has no empty point but this.
      if (lon === undefined) for (let at = hasHeight ? 3 : 2; at > 0; at--) bytes.float64(Number.NaN);
      else {
        this.place(lon, lat);
        if (hasHeight) bytes.float64(height);
      }
    };
    bytes.byte(LITTLE_ENDIAN);
    bytes.uint32(codeOf(geometry.type) + (hasHeight ? WITH_HEIGHT : 0));
    if (geometry.type === 'Point') position(geometry.coordinates);
    else if (geometry.type === 'LineString') list(geometry.coordinates, position);
    else if (geometry.type === 'Polygon') list(geometry.coordinates, (ring) => list(ring, position));
    else if (geometry.type === 'GeometryCollection')
      list(geometry.geometries, (part) => this.geometry(part, hasHeight));
    else {
      const type = geometry.type.slice('Multi'.length);
      list<unknown>(geometry.coordinates, (coordinates) =>
        this.geometry({ type, coordinates } as GeoJsonGeometry, hasHeight),
      );
    }
  }

  private place(lon: number, lat: number): void {
    this.bytes.float64(lon);
    this.bytes.float64(lat);
    if (lon < this.west) this.west = lon;
    if (lon > this.east) this.east = lon;
    if (lat < this.south) this.south = lat;
    if (lat > this.north) this.north = lat;
  }
}
