import { GeoIndex } from '../../geo/geo-index.ts';
import type { Place } from '../../geo/places.ts';
import { formatCsv, readPlaces } from '../../io/csv.ts';

export async function nearest(path: string, { lat, lon, k }: Place & { k: number }): Promise<void> {
  const { columns, rows, points } = await readPlaces(path);
  const neighbors = GeoIndex.from(points).nearest({ lat, lon }, { k });
  const found = neighbors.map(({ index, distance }) => [...rows[index], distance.toFixed(3)]);
  process.stdout.write(formatCsv([[...columns, 'knn_distance'], ...found]));
}
