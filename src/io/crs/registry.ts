// The coordinate systems and datums of the EPSG and Esri registries, which scripts/crs-table.py takes from PROJ.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Box } from '../../geo/box.ts';

export interface Datum {
  name: string;
  /** The semi-major axis of its ellipsoid. */
  radius: number;
  /** The shifts to WGS 84 that are good to 5 m, best first. Null for a datum that needs none. */
  shifts: [towgs84: string, area: Box][] | null;
}

interface Registry {
  /** By code. There is no definition where proj4 would get the projection wrong. */
  systems: Record<string, [name: string, datum: string, area: Box, definition?: string]>;
  datums: Record<string, Datum>;
  aliases: Record<string, string>;
}

let loaded: Registry | undefined;

function registry(): Registry {
  loaded ??= JSON.parse(gunzipSync(readFileSync(new URL('../../../data/crs.json.gz', import.meta.url))).toString());
  return loaded as Registry;
}

const own = <T>(record: Record<string, T>, key: string) => (Object.hasOwn(record, key) ? record[key] : undefined);

/** Esri writes `D_OSGB_1936` for `OSGB 1936`. */
const datumKey = (name: string) => name.toLowerCase().replace(/^d_|ensemble$|[^a-z0-9]/g, '');

export function findDatum(name: string): Datum | undefined {
  const { datums, aliases } = registry();
  const key = datumKey(name);
  return own(datums, own(aliases, key) ?? key);
}

export function findSystem(code: string) {
  const { systems, datums } = registry();
  const found = own(systems, code);
  return found && { name: found[0], datum: datums[found[1]], area: found[2], definition: found[3] };
}
