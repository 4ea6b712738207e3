// proj4's projections, mended where its reading of WKT and PROJJSON differs from PROJ's.
import { createRequire } from 'node:module';
import type Proj4 from 'proj4';
import type { JsonObject } from '../../core/json.ts';

/** The members of a proj4 projection that are read or set here. Angles are in radians. */
export interface Projection {
  projName: string;
  name?: string;
  a: number;
  b: number;
  axis: string;
  sphere?: boolean;
  to_meter?: number;
  from_greenwich?: number;
  lat1?: number;
  lat_ts?: number;
  angle_from_rectified_to_skew_grid?: number;
  datumCode?: string;
  datum: { datum_type: number };
  datum_params?: (string | number)[];
  init?(): void;
}

/** proj4's type of datum that it never shifts. */
const NO_DATUM = 5;
const WEB_MERCATOR = /pseudo.mercator|web.mercator|auxiliary.sphere|google.maps/i;

/** `require` loads it at first use, without making every caller wait on a promise. */
export const proj4 = (): typeof Proj4 => createRequire(import.meta.url)('proj4');

function mend(projection: Projection): void {
  const { projName, name, lat1 } = projection;
  // Older versions of GDAL tell the web's Mercator from the true one by its name alone.
  if (/^(mercator|popular)/i.test(projName) && WEB_MERCATOR.test(`${projName} ${name}`)) projection.sphere = true;
  else if (projName === 'Mercator' && lat1) projection.lat_ts = lat1;
  else return;
  projection.init?.();
}

/** A projection that leaves the datum as it is, or undefined if proj4 can't make it. */
export function projectionOf(definition: string | JsonObject): Projection | undefined {
  // proj4 takes Esri's northern one for an oblique one. The other finds its pole by the sign of the parallel.
  const text =
    typeof definition === 'string' && definition.replace('"Stereographic_North_Pole"', '"Stereographic_South_Pole"');
  try {
    const projection = new (proj4().Proj)((text || definition) as string) as unknown as Projection;
    // proj4 takes a skew of 0 for none, and turns the grid.
    if (projection.projName === 'geocent' || projection.angle_from_rectified_to_skew_grid === 0) return undefined;
    mend(projection);
    projection.datum.datum_type = NO_DATUM;
    return projection;
  } catch {
    return undefined;
  }
}
