import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { partsOf, zip } from '../io/read/gis/samples.ts';
import { fixture } from '../io/read/read.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { startServer } from '../support/server.ts';

const KML = `<kml><Folder><name>Towns</name>
  <Placemark><name>Zürich €</name><Point><coordinates>8.5,47.5</coordinates></Point></Placemark>
</Folder></kml>`;
/** In each of these, the first feature is Zürich. */
const FILES: [name: string, sheet: string, content: Buffer][] = [
  ['a.zip', 'points', fixture('gis/shapefiles.shp.zip')],
  ['a.gpkg.gz', 'named', fixture('gis/layers.gpkg.gz')],
  ['a.kmz', 'towns', zip({ 'doc.kml': KML })],
];
const GPX =
  '<gpx><trk><trkseg><trkpt lat="47.5" lon="8.5"><time>2024-05-31T12:30:00Z</time></trkpt></trkseg></trk></gpx>';

test.each(FILES)('%s holds the places for a track on standard input', async (name, sheet, content) => {
  const places = tempFile(name, content);
  const args = ['classify', places, '-', '--sheet', sheet, '--label', 'name', '-k', '1', '--format', 'json'];
  const { stdout } = await nearmost(args, { input: GPX });
  expect(JSON.parse(stdout)).toMatchObject([{ time: '2024-05-31T12:30:00Z', knn_label: 'Zürich €', knn_distance: 0 }]);
});

test('they are uploaded as places and as queries, and leave no file behind', async () => {
  const temporary = tempDirectory();
  const server = await startServer(['--data-dir', 'data'], { env: { TMPDIR: temporary } });
  onTestFinished(() => server.stop());
  for (const [, sheet, content] of FILES) {
    const body = new Uint8Array(content);
    const made = await server.fetch(`/collections/c/file?label=name&sheet=${sheet}`, { method: 'PUT', body });
    expect(made.ok).toBe(true);
    const labeled = await server.fetch(`/collections/c/classify/file?k=1&sheet=${sheet}`, { method: 'POST', body });
    expect((await labeled.text()).split('\n')[1]).toMatch(/Zürich €.*Zürich €,1,0/);
  }
  await server.stop();
  expect(readdirSync(temporary)).toEqual([]);
});

test('a projected shapefile that came alone asks for its system or its .prj', async () => {
  const { shp } = partsOf('heights');
  shp.writeDoubleLE(300_400, 112);
  shp.writeDoubleLE(202_800, 120);
  const { stderr } = await nearmost(['inspect', tempFile('a.shp', shp)]);
  expect(stderr).toMatch(/look projected.*--crs EPSG:27700.*\.prj/);
});
