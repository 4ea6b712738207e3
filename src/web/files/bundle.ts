// What was dropped or picked, as the one file to send.
import { zipSync } from 'fflate';

const SHAPEFILE_PART = /\.(shp|dbf|shx|prj|cpg)$/i;
/** Indexes and notes that GIS programs save beside a shapefile. */
const SIDECAR = /\.(sbn|sbx|qix|qpj|qmd|fix|ain|aih|atx|shp\.xml)$/i;

export const stemOf = ({ name }: File) => name.replace(/(\.\w+)?(\.gz)?$/i, '');

/** `fetch` would report a file that can't be read as a server that doesn't answer. */
export async function checkReadable(file: File): Promise<void> {
  await (file.size === 0 ? file : file.slice(0, 1)).arrayBuffer().catch(() => {
    throw new Error(`${file.name} is a folder, or has changed since it was chosen. Choose a file again.`);
  });
}

/** The loose files of a shapefile go in a zip, under the name of the .shp. */
export async function bundle(files: File[]): Promise<File> {
  await Promise.all(files.map(checkReadable));
  const isShapefile = files.every(({ name }) => SHAPEFILE_PART.test(name) || SIDECAR.test(name));
  if (!isShapefile) {
    if (files.length > 1) throw new Error('Choose one file at a time, or the files of a shapefile together.');
    if (files[0].size === 0) throw new Error(`${files[0].name} is empty.`);
    return files[0];
  }
  const shapes = files.filter(({ name }) => /\.shp$/i.test(name));
  if (shapes.length === 0) throw new Error('A shapefile is several files. Choose its .shp, .dbf and .prj together.');
  const parts = files.filter(({ name }) => SHAPEFILE_PART.test(name));
  const entries = await Promise.all(parts.map(async (part) => [part.name, new Uint8Array(await part.arrayBuffer())]));
  const zip = zipSync(Object.fromEntries(entries), { level: 0 }) as Uint8Array<ArrayBuffer>;
  return new File([zip], shapes.length === 1 ? shapes[0].name : 'shapefiles');
}
