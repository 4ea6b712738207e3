import type { Dataset } from '../io/dataset.ts';
import { type DatasetOptions, readDataset } from '../io/load.ts';
import type { FileSource, Input } from '../io/read/input.ts';
import { type Prepared, type PrepareOptions, prepare } from '../jobs/prepare.ts';
import type { Question } from '../query/question.ts';
import { propertyFor, targetIn } from '../query/targets.ts';
import { FLAG_WORDING } from './flags.ts';

/** Says on standard error which columns were taken and which rows were skipped. */
export function tellHowRead(dataset: Dataset): void {
  for (const note of dataset.notes) console.error(`${dataset.file.name}: ${note}`);
  if (dataset.skipped.count > 0) console.error(dataset.skipped.summary());
}

export async function loadPlaces(source: FileSource | Input, flags: DatasetOptions): Promise<Dataset> {
  const dataset = await readDataset(source, { wording: FLAG_WORDING, ...flags });
  tellHowRead(dataset);
  return dataset;
}

/** Says on standard error how many places take part. */
export async function preparePlaces(places: Dataset, question: Question, options: PrepareOptions): Promise<Prepared> {
  const prepared = await prepare(places, question, options);
  const { passed, rows } = prepared;
  const tell = (note: string) => console.error(`${places.file.name}: ${note}`);
  const part = prepared.question.filter ? ', as far as it is the same for every query' : '';
  if (question.filter?.fixed) tell(`${passed} of ${places.size} places pass the filter${part}`);
  const target = targetIn(question);
  if (target && rows.length < passed) {
    tell(`left out ${passed - rows.length} of ${passed} places, with no ${propertyFor(target)}`);
  }
  return prepared;
}
