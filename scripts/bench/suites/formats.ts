import { execFileSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { openTable } from '../../../src/io/read/open.ts';
import { parsePiece } from '../../../src/io/read/pieces.ts';
import { findPython, MissingPeer, peerSource, scratchFolder } from '../peers.ts';
import { figure, startTable } from '../report.ts';
import { race, timed } from '../timing.ts';
import { uniformOnGlobe } from '../workloads.ts';

const ROWS = 100_000;

/** Writes the same rows in every format, and returns the extensions. */
function writeFiles(stem: string): string[] {
  const places = uniformOnGlobe(ROWS, 1);
  const records = Array.from(places.lat, (lat, i) => ({
    name: `place ${i}`,
    zone: `zone ${i % 20}`,
    lat: Number(lat.toFixed(6)),
    lon: Number(places.lon[i].toFixed(6)),
  }));
  const features = records.map(({ lat, lon, ...properties }) => ({
    type: 'Feature',
    properties,
    geometry: { type: 'Point', coordinates: [lon, lat] },
  }));
  const csv = [Object.keys(records[0]), ...records.map(Object.values)].join('\n');
  const contents = {
    csv,
    'csv.gz': gzipSync(csv),
    ndjson: records.map((record) => JSON.stringify(record)).join('\n'),
    json: JSON.stringify(records),
    geojson: JSON.stringify({ type: 'FeatureCollection', features }),
  };
  for (const [extension, content] of Object.entries(contents)) writeFileSync(`${stem}.${extension}`, content);
  try {
    const python = findPython('pandas', 'pyarrow', 'openpyxl');
    execFileSync(python, [peerSource('resave.py'), `${stem}.csv`, String(ROWS), 'parquet', 'xlsx']);
    return [...Object.keys(contents), 'parquet', 'xlsx'];
  } catch (error) {
    if (!(error instanceof MissingPeer)) throw error;
    console.log(`Parquet and xlsx are skipped: ${error.message}\n`);
    return Object.keys(contents);
  }
}

async function countRows(path: string): Promise<number> {
  const table = await openTable(path, {});
  let count = 0;
  for await (const piece of table.pieces()) count += parsePiece(piece).cells.length;
  await table.close();
  return count;
}

export async function run(): Promise<void> {
  const stem = join(scratchFolder(), 'places');
  const extensions = writeFiles(stem);
  const caption = `Reading ${figure(ROWS)} rows of four columns into cells, on one thread:`;
  const printRow = startTable(caption, ['Format', 'MB', 'ms', 'Rows a second']);
  for (const extension of extensions) {
    const path = `${stem}.${extension}`;
    let count = 0;
    const check = () => {
      if (count !== ROWS) throw new Error(`${extension} gave ${count} rows of ${ROWS}.`);
    };
    const [time] = await race([timed(async () => (count = await countRows(path)))], { budget: 1000, check });
    printRow(extension, ...[statSync(path).size / 1e6, time, (1000 * ROWS) / time].map(figure));
  }
  console.log();
}
