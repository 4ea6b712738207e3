import { InputError, show } from '../../search/errors.ts';

/** WGS 84 by name, and the codes of the usual systems in degrees. */
const DEGREES = /CRS:?8[34]h?$|^WGS ?84$|EPSG.*\D(4326|4979|4269|4258|4283|4167|4171|4490|4612|4617|4674|6668|7844)$/i;

export function checkCrs(file: string, crs: string): void {
  if (DEGREES.test(crs)) return;
  throw new InputError(
    `${file} is in ${show(crs)}, not latitude and longitude. Convert it, as in: ogr2ogr -t_srs EPSG:4326 out.geojson in.geojson`,
  );
}
