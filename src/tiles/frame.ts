// One tile's view of the outlines. An edge is straight in degrees and bends on the map, so paths are simplified and
// clipped in degrees, where the tile is a box too, and projected last.
import type { Steps } from '../core/steps.ts';
import { type FlatPath, signedArea } from '../shape/flat.ts';
import { BUFFER, EXTENT } from './layer.ts';
import { type Address, latitudeAt, shareDown } from './mercator.ts';
import type { Outlines } from './outlines.ts';

const VERTICES_PER_STEP = 16_384;
/** In a tile's units: an edge that climbs less than this is as good as straight. */
const STRAIGHT_RISE = 16;

/** Cuts off what lies past one side of a box: `sign` is 1 to keep what is above `limit` on the axis, and -1 for below. */
function cutPath(path: FlatPath, axis: number, limit: number, sign: number, isRing: boolean): FlatPath[] {
  const pieces: FlatPath[] = [[]];
  let last = isRing ? path.length - 2 : 0;
  for (let at = 0; at < path.length; last = at, at += 2) {
    const isIn = sign * (path[at + axis] - limit) >= 0;
    const piece = pieces[pieces.length - 1];
    if (isIn !== sign * (path[last + axis] - limit) >= 0) {
      const share = (limit - path[last + axis]) / (path[at + axis] - path[last + axis]);
      const other = path[last + 1 - axis] + share * (path[at + 1 - axis] - path[last + 1 - axis]);
      piece.push(axis === 0 ? limit : other, axis === 0 ? other : limit);
      if (!isIn && !isRing) pieces.push([]);
    }
    if (isIn) piece.push(path[at], path[at + 1]);
  }
  return pieces.filter(({ length }) => length > 0);
}

export class Frame {
  /** How many of the tile's units a degree of longitude is. */
  readonly scale: number;
  /** West, south, east and north, with the buffer. */
  private readonly box: number[];

  constructor(private readonly tile: Address) {
    const { z, x, y } = tile;
    const margin = BUFFER / EXTENT;
    const lonAt = (at: number) => (360 * at) / 2 ** z - 180;
    this.scale = (EXTENT * 2 ** z) / 360;
    this.box = [
      lonAt(x - margin),
      latitudeAt((y + 1 + margin) / 2 ** z),
      lonAt(x + 1 + margin),
      latitudeAt((y - margin) / 2 ** z),
    ];
  }

  xOf(lon: number): number {
    return (lon + 180) * this.scale - this.tile.x * EXTENT;
  }

  yOf(lat: number): number {
    return shareDown(lat) * 360 * this.scale - this.tile.y * EXTENT;
  }

  /** A part meets the tile when it is moved east by any whole number of turns from this one to `lastTurn`. */
  firstTurn({ boxes }: Outlines, part: number): number {
    const { box } = this;
    return boxes[4 * part + 1] > box[3] || boxes[4 * part + 3] < box[1]
      ? Infinity
      : Math.ceil((box[0] - boxes[4 * part + 2]) / 360);
  }

  lastTurn({ boxes }: Outlines, part: number): number {
    return Math.floor((this.box[2] - boxes[4 * part]) / 360);
  }

  /** The middle of a part's box, in whole units, and no farther out than the buffer. */
  middleOf({ boxes }: Outlines, part: number, turn: number): [x: number, y: number] {
    const x = this.xOf((boxes[4 * part] + boxes[4 * part + 2]) / 2 + 360 * turn);
    const y = this.yOf((boxes[4 * part + 1] + boxes[4 * part + 3]) / 2);
    return [inBuffer(x), inBuffer(y)];
  }

  /** A path's vertices that matter here: without light ones, and without those amid a run past one side of the tile. */
  *select({ pathStarts, xy, weights }: Outlines, path: number, turn: number, tolerance: number): Steps<FlatPath> {
    const [west, south, east, north] = this.box;
    const least = tolerance / this.scale;
    const kept: FlatPath = [];
    let sidesOfLast = 0;
    let sidesBefore = 0;
    for (let vertex = pathStarts[path]; vertex < pathStarts[path + 1]; vertex++) {
      if (vertex % VERTICES_PER_STEP === VERTICES_PER_STEP - 1) yield;
      if (weights[vertex] < least) continue;
      const lon = xy[2 * vertex] + 360 * turn;
      const lat = xy[2 * vertex + 1];
      const sides = +(lon < west) | (+(lon > east) << 1) | (+(lat < south) << 2) | (+(lat > north) << 3);
      if ((sides & sidesOfLast & sidesBefore) === 0) {
        kept.push(lon, lat);
        sidesBefore = sidesOfLast;
      } else {
        kept[kept.length - 2] = lon;
        kept[kept.length - 1] = lat;
      }
      sidesOfLast = sides;
    }
    return kept;
  }

  /** What the tile holds of a line, in its units. A piece that is too short to see is one unit long. */
  lines(path: FlatPath): FlatPath[] {
    return this.clip(path, false)
      .map((piece) => this.project(piece))
      .map((line) => (line.length > 2 ? line : [...line, line[0] + (line[0] > 0 ? -1 : 1), line[1]]));
  }

  /** What the tile holds of a ring, if that has an area. With y pointing down, an outer ring's area must be positive. */
  ring(path: FlatPath, isOuter: boolean): FlatPath | undefined {
    const [clipped] = this.clip(path, true);
    if (clipped === undefined) return undefined;
    const ring = this.project([...clipped, clipped[0], clipped[1]]);
    ring.length -= 2;
    const area = signedArea(ring);
    if (area === 0) return undefined;
    return area > 0 === isOuter ? ring : ring.map((_, at) => ring[ring.length - 2 - at + 2 * (at % 2)]);
  }

  private clip(path: FlatPath, isRing: boolean): FlatPath[] {
    let pieces = [path];
    for (const [side, limit] of this.box.entries()) {
      const [axis, sign] = [side % 2, side < 2 ? 1 : -1];
      if (!path.some((value, at) => at % 2 === axis && sign * (value - limit) < 0)) continue;
      pieces = pieces.flatMap((piece) => cutPath(piece, axis, limit, sign, isRing));
    }
    return pieces;
  }

  /** In whole units, with no vertex repeated, and with more along an edge that bends. */
  private project(path: FlatPath): FlatPath {
    const projected: FlatPath = [];
    const add = (lon: number, exactY: number) => {
      const x = Math.round(this.xOf(lon));
      const y = Math.round(exactY);
      if (x !== projected[projected.length - 2] || y !== projected[projected.length - 1]) projected.push(x, y);
    };
    const bend = (lon: number, lat: number, y: number, toLon: number, toLat: number, toY: number) => {
      if (Math.abs(toY - y) < STRAIGHT_RISE || lon === toLon) return;
      const [midLon, midLat] = [(lon + toLon) / 2, (lat + toLat) / 2];
      const midY = this.yOf(midLat);
      // An edge across the equator bends both ways, and its middle may not move.
      const isAcross = lat * toLat < 0 && Math.abs(toLat - lat) > 8;
      if (Math.abs(midY - (y + toY) / 2) < 1 && !isAcross) return;
      bend(lon, lat, y, midLon, midLat, midY);
      add(midLon, midY);
      bend(midLon, midLat, midY, toLon, toLat, toY);
    };
    for (let at = 0, lastY = 0; at < path.length; at += 2) {
      const y = this.yOf(path[at + 1]);
      if (at > 0) bend(path[at - 2], path[at - 1], lastY, path[at], path[at + 1], y);
      add(path[at], y);
      lastY = y;
    }
    return projected;
  }
}

const inBuffer = (units: number) => Math.min(Math.max(Math.floor(units), -BUFFER), EXTENT + BUFFER - 1);
