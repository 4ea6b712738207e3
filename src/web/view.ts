// What the user is asking, and its forms in the page's URL and in a request.
import { WEIGHTINGS, type Weighting } from '../learn/weights.ts';
import { pathOf, ROOT } from './api.ts';

export interface View {
  collection: string;
  /** Empty for none, as is `filter`. */
  label: string;
  k: number;
  weights: Weighting;
  /** Metres. */
  maxDistance: number | undefined;
  filter: string;
  regions: boolean;
  lat: number;
  lon: number;
}

export type Camera = [zoom: number, lat: number, lon: number];

/** More lines and rows than this can't be read. */
export const MOST_NEIGHBORS = 1000;
export const FIRST_VIEW: View = {
  collection: '',
  label: '',
  k: 7,
  weights: 'uniform',
  maxDistance: undefined,
  filter: '',
  regions: true,
  lat: 0,
  lon: 0,
};

/** To about 10 cm, with the longitude in -180..180. */
export function placeAt(lon: number, lat: number) {
  const round = (degrees: number) => Number(degrees.toFixed(6));
  return { lat: round(lat), lon: round(lon - 360 * Math.round(lon / 360)) };
}

/** The view is in the fragment, which no server or log gets to see. Values that make no sense are left out. */
export function readUrl(): { given: Partial<View>; camera?: Camera } {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const number = (name: string) => Number(fragment.get(name) || Number.NaN);
  const [k, maxDistance, lat, lon] = ['k', 'maxDistance', 'lat', 'lon'].map(number);
  const given: Partial<View> = {};
  for (const name of ['collection', 'label', 'filter'] as const) {
    const text = fragment.get(name);
    if (text) given[name] = text;
  }
  if (Number.isInteger(k) && k >= 1) given.k = Math.min(k, MOST_NEIGHBORS);
  if (Number.isFinite(maxDistance) && maxDistance >= 0) given.maxDistance = maxDistance;
  if (Math.abs(lat) <= 90 && Number.isFinite(lon)) Object.assign(given, placeAt(lon, lat));
  const weights = WEIGHTINGS.find((name) => name === fragment.get('weights'));
  if (weights) given.weights = weights;
  if (fragment.has('regions')) given.regions = fragment.get('regions') !== 'false';
  const camera = (fragment.get('map') ?? '').split('/').map(Number);
  const isCamera = camera.length === 3 && camera.every(Number.isFinite) && Math.abs(camera[1]) <= 90;
  return { given, camera: isCamera ? (camera as Camera) : undefined };
}

export function fragmentOf(view: Partial<View>, camera?: Camera): string {
  const given = Object.entries(view).filter(([, value]) => value !== undefined && value !== '');
  const fragment = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  if (!camera) return `#${fragment}`;
  const { lat, lon } = placeAt(camera[2], camera[1]);
  return `#${fragment}&map=${camera[0].toFixed(2)}/${lat}/${lon}`;
}

/** The options of a vote, for one point or a batch. */
export const votingOf = ({ label, k, weights, maxDistance, filter }: View) => ({
  k,
  label,
  weights,
  maxDistance,
  filter: filter || undefined,
});

export function questionPath(view: View): string {
  const { collection, lat, lon, k, maxDistance, filter } = view;
  return view.label
    ? pathOf(collection, 'classify', { lat, lon, ...votingOf(view) })
    : pathOf(collection, 'nearest', { lat, lon, k, maxDistance, filter });
}

/** With every quote percent-encoded, nothing in the URL can end the shell's quoting. */
export function curlLine(view: View, needsKey: boolean): string {
  const url = (ROOT + questionPath(view)).replaceAll("'", '%27');
  return `curl ${needsKey ? '-H "Authorization: Bearer $NEARMOST_API_KEY" ' : ''}'${url}'`;
}
