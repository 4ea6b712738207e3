import { checkValues } from '../../core/options.ts';
import { READ_OPTIONS } from '../options.ts';
import { openCsv } from './csv/csv.ts';
import { convertToWgs84 } from './in-wgs84.ts';
import { type FileSource, Input } from './input.ts';
import type { TableOptions, TableReader } from './reader.ts';
import { type Family, sniff } from './sniff.ts';

const OPENERS: Record<Family, (input: Input, options: TableOptions) => Promise<TableReader>> = {
  csv: openCsv,
  json: async (input, options) => (await import('./json/json.ts')).openJson(input, options),
  xlsx: async (input, options) => (await import('./xlsx/xlsx.ts')).openXlsx(input, options),
  parquet: async (input, options) => (await import('./parquet/parquet.ts')).openParquet(input, options),
  shapefile: async (input, options) => (await import('./gis/shapefile.ts')).openShapefile(input, options),
  geopackage: async (input, options) => (await import('./gis/geopackage.ts')).openGeoPackage(input, options),
  flatgeobuf: async (input) => (await import('./gis/flatgeobuf.ts')).openFlatGeobuf(input),
  kml: async (input, options) => (await import('./gis/kml.ts')).openKml(input, options),
  gpx: async (input, options) => (await import('./gis/gpx.ts')).openGpx(input, options),
};

/** Opens a file of any format, told by its content. The caller closes the table. */
export async function openTable(source: FileSource | Input, options: TableOptions = {}): Promise<TableReader> {
  const input = source instanceof Input ? source : await Input.open(source, options);
  try {
    checkValues(READ_OPTIONS, options);
    const inner = input.member ? { ...options, sheet: input.member.sheet } : options;
    const table = await OPENERS[sniff(input, options.encoding !== undefined)](input, inner);
    if ((table.crs ?? options.crs) !== undefined) {
      try {
        convertToWgs84(table, options);
      } catch (error) {
        await table.close();
        throw error;
      }
    }
    return Object.assign(table, { wording: options.wording });
  } catch (error) {
    await input.close();
    throw error;
  }
}
