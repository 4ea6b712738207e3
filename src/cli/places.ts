import { type Dataset, type DatasetOptions, readDataset } from '../io/dataset.ts';
import type { Input } from '../io/input.ts';

/** Reads a whole file, and says on standard error which columns were taken and which rows were skipped. */
export async function loadPlaces(source: string | Input, flags: DatasetOptions): Promise<Dataset> {
  const dataset = await readDataset(source, flags);
  for (const note of dataset.notes) console.error(`${dataset.table.name}: ${note}`);
  if (dataset.skipped.count > 0) console.error(dataset.skipped.summary());
  return dataset;
}
