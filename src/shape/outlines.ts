// The edges of many shapes in flat arrays, with every longitude within ±180.
//
// A *path* is a run of vertices, and each but the last starts an edge. A ring or a line that crosses 180° is cut there
// into several paths. A point is a path of two equal vertices, and no other path repeats one.
import { withRoom } from '../core/arrays.ts';
import { poleOf, turnsOf } from './antimeridian.ts';
import { clampLatitude, forEachPart, type GeoJsonGeometry, type Position } from './geometry.ts';

export interface Outlines {
  rowCount: number;
  /** The longitude and the latitude of each vertex. */
  xy: Float64Array;
  paths: Path[];
}

export interface Path {
  row: number;
  /** Its first vertex and its last. */
  first: number;
  last: number;
  /** The same for all the rings of one polygon. It is NO_POLYGON for a line or a point. */
  polygon: number;
  /** On one path of a polygon that holds a pole without touching it: that pole's latitude. Otherwise 0. */
  pole: number;
}

export const NO_POLYGON = -1;

/** Where an edge meets 180°, which its ends are `toWest` and `toEast` degrees from. The same in both directions. */
const crossing = (westLat: number, toWest: number, eastLat: number, toEast: number) =>
  toWest === 0
    ? westLat
    : toEast === 0
      ? eastLat
      : clampLatitude(westLat + (eastLat - westLat) * (toWest / (toWest + toEast)));

export class OutlineBuilder {
  private xy = new Float64Array(16);
  private vertices = 0;
  private readonly paths: Path[] = [];
  private row = 0;
  private polygons = 0;
  /** The first vertex of the path that is being added. */
  private first = 0;

  /** Adds a checked geometry as the next row. */
  add(geometry: GeoJsonGeometry): void {
    forEachPart(geometry, (kind, paths) => {
      const polygon = kind === 'polygon' ? this.polygons++ : NO_POLYGON;
      let pole = 0;
      for (const path of paths) {
        const turns = turnsOf(path, kind === 'polygon');
        this.addPath(path, turns, polygon);
        // Two rings round the globe enclose the band between them.
        if (kind === 'polygon' && turns && turns[path.length - 1] % 2 !== 0) pole = pole ? 0 : poleOf(path);
      }
      this.paths[this.paths.length - 1].pole = pole;
    });
    this.row++;
  }

  finish(): Outlines {
    return { rowCount: this.row, xy: this.xy.slice(0, 2 * this.vertices), paths: this.paths };
  }

  /** Taking 360 from a longitude past 180 is exact, so a vertex that two shapes share stays the same in both. */
  private addPath(path: Position[], turns: Int32Array | undefined, polygon: number): void {
    const pathCount = this.paths.length;
    let shift = path[0][0] > 180 ? -360 : path[0][0] < -180 ? 360 : 0;
    this.addVertex(path[0][0] + shift, clampLatitude(path[0][1]));
    for (let at = 1; at < path.length; at++) {
      if (turns) shift += 360 * (turns[at] - turns[at - 1]);
      const lon = path[at][0];
      const lat = clampLatitude(path[at][1]);
      while (Math.abs(lon + shift) > 180) {
        const side = 180 * Math.sign(lon + shift);
        shift -= 2 * side;
        const fromLat = this.xy[2 * this.vertices - 1];
        const before = Math.abs(side - this.xy[2 * this.vertices - 2]);
        const after = Math.abs(lon + shift + side);
        const cut = side > 0 ? crossing(fromLat, before, lat, after) : crossing(lat, after, fromLat, before);
        this.addVertex(side, cut);
        this.endPath(polygon);
        this.addVertex(-side, cut);
      }
      this.addVertex(lon + shift, lat);
    }
    const isOnePoint = this.paths.length === pathCount && this.vertices - this.first === 1;
    if (isOnePoint) this.xy.copyWithin(2 * this.vertices, 2 * this.first, 2 * this.vertices++);
    this.endPath(polygon);
  }

  private addVertex(lon: number, lat: number): void {
    const at = 2 * this.vertices;
    if (this.vertices > this.first && this.xy[at - 2] === lon && this.xy[at - 1] === lat) return;
    // A point's second vertex has room too.
    if (at + 4 > this.xy.length) this.xy = withRoom(this.xy, at + 4);
    this.xy[at] = lon;
    this.xy[at + 1] = lat;
    this.vertices++;
  }

  private endPath(polygon: number): void {
    const { row, first } = this;
    if (this.vertices - first > 1) this.paths.push({ row, first, last: this.vertices - 1, polygon, pole: 0 });
    else this.vertices = first;
    this.first = this.vertices;
  }
}
