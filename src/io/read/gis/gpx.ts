// A GPX file as the five layers that GDAL sees in it.
import { InputError, show } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Input } from '../input.ts';
import { chooseLayer } from '../layers.ts';
import type { TableOptions, TableReader } from '../reader.ts';
import { checkVertices } from '../vertices.ts';
import { childOf, leavesOf, recordsOf, textIn, type XmlElement } from './xml.ts';
import { surveyLayers, tableOfLayer, type XmlColumns, type XmlFeature } from './xml-table.ts';

/** The layer of each kind of element, in the order in which they are preferred. */
const LAYERS: Record<string, string> = {
  wpt: 'waypoints',
  trkpt: 'track_points',
  rtept: 'route_points',
  trk: 'tracks',
  rte: 'routes',
};
const RECORDS = new Set([...Object.keys(LAYERS), 'trkseg']);
const NUMBERS = new Set(
  'ele magvar geoidheight sat hdop vdop pdop ageofdgpsdata dgpsid course speed number segment'.split(' '),
);

function positionOf({ attributes: { lat = '', lon = '' } }: XmlElement): number[] {
  return [lon, lat].map((text) => (text.trim() === '' ? Number.NaN : Number(text)));
}

function pointOf(element: XmlElement): Json {
  const coordinates = positionOf(element);
  if (coordinates.every(Number.isFinite)) return { type: 'Point', coordinates };
  const { lat = '', lon = '' } = element.attributes;
  if (lat === '' && lon === '') return null;
  throw new InputError(`its lat ${show(lat)} and lon ${show(lon)} are not both numbers`);
}

function lineOf(segments: number[][][]): Json {
  // A segment of one point is no line, and a logger leaves many.
  const lines = segments.filter(({ length }) => length > 1);
  if (lines.length === 0) return null;
  return lines.length === 1
    ? { type: 'LineString', coordinates: lines[0] }
    : { type: 'MultiLineString', coordinates: lines };
}

function featureOf(element: XmlElement, members: XmlFeature['members'], geometry: XmlFeature['geometry']): XmlFeature {
  for (const { name, text, attributes, children } of element.children) {
    if (name === 'link') members.push([name, attributes.href ?? '']);
    else if (children.length === 0) members.push([name, text.trim()]);
  }
  const extensions = childOf(element, 'extensions');
  const leaves = extensions ? leavesOf(extensions) : [];
  const properties = leaves.map(({ name, text }): [string, Json] => [name, text.trim()]);
  return { layers: [LAYERS[element.name]], members, properties, geometry };
}

/** @param wantsLines Whether to collect the points of each track and route, which takes memory. */
async function* featuresOf(input: Input, wantsLines: boolean): AsyncGenerator<XmlFeature[]> {
  const counts = { trk: 0, rte: 0 };
  let segments: number[][][] = [[]];
  let vertices = 0;

  function read(element: XmlElement): XmlFeature | [] {
    const { name, parent } = element;
    if (name === 'wpt') return featureOf(element, [], () => pointOf(element));
    if (name === 'trkseg') {
      segments.push([]);
      return [];
    }
    if (name === 'trk' || name === 'rte') {
      const line = lineOf(segments);
      segments = [[]];
      vertices = 0;
      counts[name]++;
      return featureOf(element, [], () => line);
    }
    const position = wantsLines ? positionOf(element) : undefined;
    if (position?.every(Number.isFinite)) {
      segments[segments.length - 1].push(position);
      vertices++;
    }
    const owner: XmlFeature['members'] =
      name === 'rtept'
        ? [['route', textIn(parent, 'name') || String(counts.rte + 1)]]
        : [
            ['track', textIn(parent?.parent, 'name') || String(counts.trk + 1)],
            ['segment', String(segments.length)],
          ];
    return featureOf(element, owner, () => pointOf(element));
  }

  for await (const records of recordsOf(input, RECORDS)) {
    // An extension may have elements of the same names.
    yield records.filter(({ parent }) => parent?.name === 'gpx' || RECORDS.has(parent?.name ?? '')).flatMap(read);
    checkVertices(input.name, counts.trk + counts.rte + 1, vertices);
  }
}

export async function openGpx(input: Input, options: TableOptions): Promise<TableReader> {
  const found = await surveyLayers(input, () => featuresOf(input, false));
  const layers = Object.values(LAYERS).flatMap((name) => (found.has(name) ? { name } : []));
  const { name } = chooseLayer(input, layers, options.sheet);
  const features = () => featuresOf(input, name === LAYERS.trk || name === LAYERS.rte);
  return tableOfLayer(input, features, {
    format: 'gpx',
    name,
    columns: found.get(name) as XmlColumns,
    numbers: NUMBERS,
  });
}
