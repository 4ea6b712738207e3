import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { fixture } from '../io/read/read.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { startServer } from '../support/server.ts';

/** In each of these, the first feature is Zürich. */
const FILES = [
  ['shapefiles.shp.zip', 'points'],
  ['layers.gpkg.gz', 'named'],
  ['layers.kmz', '1'],
];
const GPX =
  '<gpx><trk><trkseg><trkpt lat="47.5" lon="8.5"><time>2024-05-31T12:30:00Z</time></trkpt></trkseg></trk></gpx>';

test.each(FILES)('%s holds the places for a track on standard input', async (name, sheet) => {
  const places = tempFile(name, fixture(`gis/${name}`));
  const args = ['classify', places, '-', '--sheet', sheet, '--label', 'name', '-k', '1', '--format', 'json'];
  const { stdout } = await nearmost(args, { input: GPX });
  expect(JSON.parse(stdout)).toMatchObject([{ time: '2024-05-31T12:30:00Z', knn_label: 'Zürich €', knn_distance: 0 }]);
});

test('they are uploaded as places and as queries, and leave no file behind', async () => {
  const temporary = tempDirectory();
  const server = await startServer(['--data-dir', 'data'], { env: { TMPDIR: temporary } });
  onTestFinished(() => server.stop());
  for (const [name, sheet] of FILES) {
    const body = fixture(`gis/${name}`);
    const made = await server.fetch(`/collections/c/file?label=name&sheet=${sheet}`, { method: 'PUT', body });
    expect(made.ok).toBe(true);
    const labeled = await server.fetch(`/collections/c/classify/file?k=1&sheet=${sheet}`, { method: 'POST', body });
    expect((await labeled.text()).split('\n')[1]).toMatch(/Zürich €.*Zürich €,1,0/);
  }
  await server.stop();
  expect(readdirSync(temporary)).toEqual([]);
});
