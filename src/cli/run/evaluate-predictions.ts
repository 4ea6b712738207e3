// Writes each scored row of an evaluation with its own columns, its prediction and its rank as a suspect.
import { placeColumnsOf, placeReader } from '../../jobs/place-columns.ts';
import type { Cell, ColumnType } from '../../table/cell.ts';
import type { Output } from '../output.ts';
import type { Scores } from './evaluate-scores.ts';
import { specForPlaces } from './one-point.ts';

const ROWS_PER_CHUNK = 4096;

const ADDED = {
  labels: { knn_label: undefined, knn_correct: 'boolean', knn_distance: 'number', knn_suspect: 'integer' },
  values: { knn_value: 'number', knn_error: 'number', knn_distance: 'number', knn_suspect: 'integer' },
} satisfies Record<string, Record<string, ColumnType | undefined>>;

/** The answer, and whether it is right or by how much it is off. */
function outcomeOf({ evaluation, truths }: Scores, row: number): Cell[] {
  if (evaluation.kind === 'labels') return [evaluation.predictions[row], evaluation.predictions[row] === truths[row]];
  const error = evaluation.errors[row];
  if (!Number.isFinite(error)) return [null, null];
  // The last digits are only what subtracting left behind.
  return [Number(((truths[row] as number) + error).toPrecision(15)), Number(error.toPrecision(12))];
}

export function writePredictions(scores: Scores, output: Output): Promise<void> {
  const { evaluation, dataset, rows } = scores;
  const { table } = dataset;
  const { geometry } = table;
  const columns = placeColumnsOf(dataset);
  const readRow = placeReader(table, columns);
  const { nearest, suspects = [] } = evaluation;
  return output.write(specForPlaces(dataset, columns, ADDED[evaluation.kind], true), async (writer) => {
    for (let scored = 0; scored < suspects.length; scored++) {
      if (scored % ROWS_PER_CHUNK === 0) await writer.write(writer.encoder.take());
      if (suspects[scored] === 0) continue;
      const row = rows ? rows[scored] : scored;
      const cells: Cell[] = [];
      readRow(row, cells);
      const distance = nearest[scored] < Infinity ? geometry.round(nearest[scored]) : null;
      cells.push(...outcomeOf(scores, scored), distance, suspects[scored]);
      const { lat, lon } = geometry.point(row) as { lat?: number; lon?: number };
      writer.encoder.row(cells, lat, lon);
    }
    await writer.write(writer.encoder.take());
  });
}
