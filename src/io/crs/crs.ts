// A coordinate system's way to WGS 84. proj4 undoes the projection, and then shifts the datum by the registry's best
// shift for that spot. proj4's own choice is not trusted: where it knows no shift it makes none, and is 100 m off.
import { InputError, show } from '../../core/errors.ts';
import type { Box } from '../../geo/box.ts';
import { type Declaration, isPlainDegrees, parseDeclaration } from './declaration.ts';
import { type Projection, proj4, projectionOf } from './projection.ts';
import { type Datum, findDatum, findSystem } from './registry.ts';

export interface Crs {
  name: string;
  /** The metres in a unit of a projection. Undefined for degrees. */
  unit?: number;
  /** Where it is meant to be used, if that is known. */
  area?: Box;
  /** Gives the longitude and the latitude, or why there are none. `x` is the easting, whatever the registry's order. */
  toDegrees(x: number, y: number): [lon: number, lat: number] | string;
}

const WORLD: Box = [-180, -90, 180, 90];
const WGS84_RADIUS = 6_378_137;
/** A shift is still good this many degrees outside its area. */
const SHIFT_MARGIN = 0.2;
const MOST_KEPT = 1000;
const LONGEST_DECLARATION = 100_000;

/** Whether a place is within `margin` degrees of a box, which may cross 180°. */
export function isNear([west, south, east, north]: Box, lon: number, lat: number, margin: number): boolean {
  const width = east - west + (east < west ? 360 : 0);
  return lat >= south - margin && lat <= north + margin && (lon - west + margin + 720) % 360 <= width + 2 * margin;
}

const refusal = (name: string, why: string) => new InputError(`the coordinate system ${name} ${why}`);

function project(definition: Declaration['definition'], name: string): Projection {
  const projection = definition && projectionOf(definition);
  if (projection) return projection;
  throw refusal(name, 'has a projection that is unknown here, or is damaged');
}

/** A datum that no registry names goes by the shift that it declares, or else by its ellipsoid. */
function unlistedDatum({ a, b, datum_params }: Projection, name = 'that it is on'): Datum {
  if (datum_params?.some(Number)) return { name, radius: a, shifts: [[datum_params.join(), WORLD]] };
  // The ellipsoids of the satellite age are centered as WGS 84 is, and maps on a sphere take its degrees as they are.
  return {
    name,
    radius: a,
    shifts: a === WGS84_RADIUS || (a === b && Math.abs(a - WGS84_RADIUS) < 30_000) ? null : [],
  };
}

function describe(declaration: Declaration): { name: string; projection: Projection; datum: Datum; area?: Box } {
  const { code, definition } = declaration;
  const listed = code === undefined ? undefined : findSystem(code);
  if (listed) {
    const name = `${Number(code) < 32_768 ? 'EPSG' : 'ESRI'}:${code} (${listed.name})`;
    return { ...listed, name, projection: project(listed.definition, name) };
  }
  const name = show(declaration.name);
  if (definition === undefined) throw refusal(name, 'is not a known system of places on the earth');
  if (declaration.isInOtherAngles) throw refusal(name, 'has angles that are not degrees');
  const projection = project(definition, name);
  const known = findDatum(declaration.datum ?? projection.datumCode ?? '');
  const isKnown = known && Math.abs(known.radius - projection.a) < 1 && !/^unknown|^not specified/i.test(known.name);
  return { name, projection, datum: isKnown ? known : unlistedDatum(projection, declaration.datum) };
}

function build(declaration: Declaration): Crs | undefined {
  const { name, projection, datum, area } = describe(declaration);
  const isProjected = projection.projName !== 'longlat';
  if (!isProjected && !datum.shifts && !projection.from_greenwich) return undefined;
  if (datum.shifts?.length === 0) {
    throw refusal(name, `can't be converted to within 5 m, for want of a good shift from the datum ${datum.name}`);
  }
  const fromDatum = (towgs84: string) => `+proj=longlat +a=${projection.a} +b=${projection.b} +towgs84=${towgs84}`;
  const shifts = datum.shifts?.map(([towgs84, box]) => ({
    box,
    forward: proj4()(fromDatum(towgs84), 'WGS84').forward,
  }));
  const { forward } = proj4()(projection as never, 'WGS84');
  // Files put the easting first in any system, but some systems count westward or southward.
  const isReversed = /^(w[ns]|[ns]w|es|se)/.test(projection.axis);

  function unproject(x: number, y: number): number[] {
    try {
      return forward([x, y], isReversed);
    } catch {
      return [];
    }
  }

  function toDegrees(x: number, y: number): ReturnType<Crs['toDegrees']> {
    const [lon, lat] = unproject(x, y);
    if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 360)) return `(${x}, ${y}) is no place in ${name}`;
    if (!shifts) return [lon, lat];
    const shift =
      shifts.find(({ box }) => isNear(box, lon, lat, 0)) ??
      shifts.find(({ box }) => isNear(box, lon, lat, SHIFT_MARGIN));
    if (shift) return shift.forward<[number, number]>([lon, lat]);
    return `(${x}, ${y}) lies where the shift from the datum ${datum.name} is not known to 5 m: save the file as WGS 84 in QGIS or with ogr2ogr, using PROJ's grids`;
  }

  return { name, area, unit: isProjected ? (projection.to_meter ?? 1) : undefined, toDegrees };
}

function resolve(text: string): Crs | InputError | undefined {
  try {
    if (text.length > LONGEST_DECLARATION) throw refusal(show(text), 'is too long to be one');
    const declaration = parseDeclaration(text);
    return isPlainDegrees(declaration) ? undefined : build(declaration);
  } catch (error) {
    if (error instanceof SyntaxError) return refusal(show(text), 'is damaged');
    if (error instanceof InputError) return error;
    throw error;
  }
}

const resolved = new Map<string, ReturnType<typeof resolve>>();

/** The system that a text declares, why it can't be used, or undefined if its positions need no converting. */
export function findCrs(text: string | undefined): Crs | string | undefined {
  if (text === undefined) return undefined;
  if (!resolved.has(text)) {
    if (resolved.size === MOST_KEPT) resolved.clear();
    resolved.set(text, resolve(text));
  }
  const found = resolved.get(text);
  return found instanceof InputError ? found.message : found;
}
