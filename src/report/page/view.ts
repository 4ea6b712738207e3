// Which part of the globe the map shows. The projection turns to face the places, so 180° is a meridian like any other.
import { type GeoProjection, geoAzimuthalEqualArea, geoCentroid, geoDistance, geoEqualEarth } from 'd3-geo';
import type { Position } from '../rows.ts';
import { WIDTH } from './dom.ts';

export const HEIGHT = Math.min(500, WIDTH);
const PADDING = 24;
/** Places farther than this from their center, in radians, get the whole world. */
const WIDEST_REGION = 1.2;
/** In pixels a radian: a pixel of about 10 cm. */
const MAX_SCALE = 6e7;

/** A region, or undefined for the whole world. */
export type View = { center: Position; scale: number } | undefined;

const world = () => geoEqualEarth().fitSize([WIDTH, HEIGHT], { type: 'Sphere' });

export function projectionOf(view: View): GeoProjection {
  if (!view) return world();
  return geoAzimuthalEqualArea()
    .rotate([-view.center[0], -view.center[1]])
    .scale(view.scale)
    .translate([WIDTH / 2, HEIGHT / 2])
    .clipExtent([
      [-2, -2],
      [WIDTH + 2, HEIGHT + 2],
    ]);
}

export const positionAt = (view: View, x: number, y: number) => projectionOf(view).invert?.([x, y]) as Position;

export function fit(coordinates: Position[]): View {
  const places = { type: 'MultiPoint' as const, coordinates };
  const center = geoCentroid(places);
  if (!coordinates.every((place) => geoDistance(center, place) <= WIDEST_REGION)) return undefined;
  const fitted = projectionOf({ center, scale: 1 })
    .clipExtent(null)
    .fitExtent(
      [
        [PADDING, PADDING],
        [WIDTH - PADDING, HEIGHT - PADDING],
      ],
      places,
    );
  if (!(fitted.scale() < MAX_SCALE)) return { center, scale: MAX_SCALE };
  return { center: fitted.invert?.([WIDTH / 2, HEIGHT / 2]) as Position, scale: fitted.scale() * 0.97 };
}

/** Leaves out the twentieth that lies farthest off, since one stray place can shrink a town to a dot. */
export function fitMost(coordinates: Position[]): View {
  const center = geoCentroid({ type: 'MultiPoint', coordinates });
  const nearest = coordinates.toSorted((a, b) => geoDistance(center, a) - geoDistance(center, b));
  return fit(nearest.slice(0, Math.ceil(nearest.length * 0.95)));
}

export function zoom(view: View, factor: number, center = positionAt(view, WIDTH / 2, HEIGHT / 2)): View {
  const scale = Math.min(MAX_SCALE, projectionOf(view).scale() * factor);
  return scale < 1.5 * world().scale() ? undefined : { center, scale };
}
