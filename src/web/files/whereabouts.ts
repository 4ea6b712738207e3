// Where places are, in words. A close view of dots on bare land looks the same in any country.
import { geoBounds, geoContains } from 'd3-geo';
import { feature } from 'topojson-client';
import { api } from '../api.ts';

type Topology = Parameters<typeof feature>[0];

const MOST_TESTED = 24;
const MOST_NAMED = 3;

async function loadCountries() {
  const topology = await api.json<Topology>('web/countries-50m.json');
  const { features } = feature(topology, topology.objects.countries) as GeoJSON.FeatureCollection;
  return features.map((country) => ({ country, bounds: geoBounds(country) }));
}

/** Longitudes are counted eastward from the box's west side, so it may cross 180°. */
function isIn([[west, south], [east, north]]: number[][], lon: number, lat: number): boolean {
  const width = east < west ? east - west + 360 : east - west;
  return south <= lat && lat <= north && (lon - west + 720) % 360 <= width;
}

let loading: ReturnType<typeof loadCountries> | undefined;

/** Such as "in Germany and Poland". The outline is coarse, so the sea is named only if no place is on land. */
export async function whereabouts(positions: number[][]): Promise<string> {
  loading ??= loadCountries();
  const countries = await loading;
  const counts = new Map<string, number>();
  const step = Math.ceil(positions.length / MOST_TESTED);
  for (const [lon, lat] of positions.filter((_, at) => at % step === 0)) {
    const found = countries.find(({ country, bounds }) => isIn(bounds, lon, lat) && geoContains(country, [lon, lat]));
    const name = found?.country.properties?.name;
    if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  if (counts.size === 0) return 'at sea or on a coast';
  const names = [...counts].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const listed = names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), 'elsewhere'] : names;
  return `in ${new Intl.ListFormat('en').format(listed)}`;
}
