import { GeoIndex } from '../../geo/geo-index.ts';
import type { Place } from '../../geo/places.ts';
import { columnValues, formatCsv, readPlaces } from '../../io/csv.ts';
import { KnnClassifier } from '../../learn/classifier.ts';
import type { Weighting } from '../../learn/weights.ts';

interface ClassifyOptions extends Place {
  label: string;
  k: number;
  weights: Weighting;
}

export async function classify(path: string, { lat, lon, label, k, weights }: ClassifyOptions): Promise<void> {
  const table = await readPlaces(path);
  const model = new KnnClassifier(GeoIndex.from(table.points), columnValues(table, label), { k, weights });
  const vote = model.predict({ lat, lon });
  process.stdout.write(
    formatCsv([
      ['lat', 'lon', 'knn_label', 'knn_confidence', 'knn_tie', 'knn_distance'],
      [lat, lon, vote.label, vote.confidence, vote.tie, vote.neighbors.at(0)?.distance.toFixed(3) ?? null],
    ]),
  );
}
