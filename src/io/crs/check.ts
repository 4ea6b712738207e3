// Whether a file's first positions can be in the coordinate system that is claimed for them.
import { InputError, optionError } from '../../core/errors.ts';
import { type Message, msg, option, setting } from '../../core/message.ts';
import { type Crs, findCrs, isNear } from './crs.ts';

export type Position = [x: number, y: number];

/** A projection is often used some way outside its own area, as one UTM zone is for a whole country. */
const FAR_DEGREES = 15;
const NEAR_DEGREES = 0.5;

const REPROJECT = 'save the file as WGS 84 in QGIS, or with: ogr2ogr -t_srs EPSG:4326 degrees.geojson FILE';

/** The system that the file declares or that the option names, or undefined for plain degrees. */
export function requireCrs(file: string, text: string | undefined, isOption: boolean): Crs | undefined {
  const crs = findCrs(text);
  if (typeof crs !== 'string') return crs;
  const message = msg`${file}: ${crs}. If it is in another, name that, as in ${setting({ crs: 'EPSG:27700' })}. If not, ${REPROJECT}`;
  throw isOption ? optionError(message, 'crs', text) : new InputError(message);
}

export const convertedNote = ({ name }: Crs) => `converted from ${name} to WGS 84`;

const areMost = (positions: Position[], test: (position: Position) => boolean) =>
  positions.filter(test).length * 2 > positions.length;

export const fitsDegrees = ([x, y]: Position) => Math.abs(x) <= 360 && Math.abs(y) <= 90;

/** No survey keeps within a few hundred metres of a projection's origin. Zeros stand for no place, and tell nothing. */
export const lookLikeDegrees = (positions: Position[]) =>
  areMost(
    positions.filter(([x, y]) => x !== 0 || y !== 0),
    fitsDegrees,
  );

export function checkNotDegrees(file: string, crs: Crs, positions: Position[]): void {
  if (crs.unit === undefined || !lookLikeDegrees(positions)) return;
  throw new InputError(
    msg`${file}: its coordinates, such as (${positions[0].join(', ')}), look like degrees and not like ${crs.name}. If they are, give ${setting({ crs: 'EPSG:4326' })}.`,
  );
}

/** Where no position converts, the fault is the system's and not a row's. */
export function checkConverts(file: string, { toDegrees }: Crs, positions: Position[]): void {
  const causes = positions.filter(([x, y]) => Number.isFinite(x + y)).map((position) => toDegrees(...position));
  if (causes.length === 0 || causes.some((cause) => typeof cause !== 'string')) return;
  throw new InputError(
    msg`${file}: ${String(causes[0])}. If it is in another system, name that with ${option('crs')}.`,
  );
}

/** For a system that the user named. `swapCure` says how to read the two axes the other way round. */
export function checkArea(
  file: string,
  { name, area, toDegrees }: Crs,
  positions: Position[],
  swapCure?: Message,
): void {
  if (!area) return;
  const fits = (x: number, y: number, margin: number) => {
    const place = toDegrees(x, y);
    return typeof place !== 'string' && isNear(area, ...place, margin);
  };
  if (areMost(positions, ([x, y]) => fits(x, y, NEAR_DEGREES))) return;
  const example = `(${positions[0]?.join(', ')})`;
  if (swapCure && areMost(positions, ([x, y]) => fits(y, x, NEAR_DEGREES))) {
    throw new InputError(
      msg`${file}: positions such as ${example} lie in the area of ${name} only when swapped. ${swapCure}`,
    );
  }
  if (!areMost(positions, ([x, y]) => !fits(x, y, FAR_DEGREES))) return;
  const first = toDegrees(...positions[0]);
  if (typeof first === 'string') throw new InputError(msg`${file}: ${first}, or give another ${option('crs')}.`);
  throw new InputError(
    msg`${file}: positions such as ${example} lie far outside the area of ${name}. Give ${option('crs')} the system that they are in.`,
  );
}
