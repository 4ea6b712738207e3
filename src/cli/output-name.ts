// What the name of an output file says of its format.

import { extname } from 'node:path';
import { optionError } from '../core/errors.ts';
import type { OutputFormat } from '../io/write/format.ts';

export const BY_EXTENSION = new Map<string, OutputFormat>([
  ['.csv', 'csv'],
  ['.tsv', 'tsv'],
  ['.json', 'json'],
  ['.ndjson', 'ndjson'],
  ['.jsonl', 'ndjson'],
  ['.geojson', 'geojson'],
  ['.parquet', 'parquet'],
  ['.geoparquet', 'parquet'],
  ['.xlsx', 'xlsx'],
]);

/** Formats that other programs would take the file for. Any other ending, such as .txt or .bak, promises nothing. */
const FOREIGN = new Set(
  [
    'pq arrow feather avro orc xlsm xlsb xls ods db sqlite duckdb',
    'shp dbf gpkg fgb kml kmz gpx gml topojson mbtiles pmtiles',
    'gz tgz zip bz2 xz zst lz4 br 7z tar html htm xml yaml yml pdf docx png jpg jpeg svg',
  ].flatMap((line) => line.split(' ').map((name) => `.${name}`)),
);

/** Refuses a name that promises another format than the file will have. With no `format`, the name chooses it. */
export function checkOutputName(path: string, format?: OutputFormat | 'html'): void {
  const extension = extname(path).toLowerCase();
  const promised = BY_EXTENSION.get(extension);
  if (promised === undefined && !FOREIGN.has(extension)) return;
  if (format === 'html') {
    if (/^\.html?$/.test(extension)) return;
    throw optionError(`The report is an HTML page, but it is named ${path}. End the name in .html.`);
  }
  if (promised && (format === undefined || format === promised || (format === 'geojson' && promised === 'json')))
    return;
  const endings = format ? `.${format === 'table' ? 'txt' : format}` : `one of ${[...BY_EXTENSION.keys()].join(', ')}`;
  throw optionError(
    promised
      ? `--format ${format} doesn't match the name ${path}. End the name in ${endings}, or leave out --format.`
      : `Can't write ${path}: ${extension} is not a format that nearmost writes. End the name in ${endings}.`,
  );
}
