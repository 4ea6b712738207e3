import { basename, parse } from 'node:path';
import type { Collection } from '../../collection/collection.ts';
import { type FileSettings, fileCollection } from '../../collection/file.ts';
import type { Dataset } from '../../io/dataset.ts';
import { lookUpField } from '../../io/detect/fields.ts';
import type { ReadOptions } from '../../io/options.ts';
import { loadPlaces } from '../places.ts';

export interface FileOptions extends ReadOptions, FileSettings {}

const stemOf = (file: string) => (file === '-' ? 'stdin' : parse(basename(file).replace(/\.gz$/i, '')).name);

/** Files as read-only collections. A setting goes to those that have its column, and is an error if none has. */
export async function loadFiles(files: string[], { label, time, ...reading }: FileOptions): Promise<Collection[]> {
  const { scale } = reading;
  const datasets: Dataset[] = [];
  for (const file of files) datasets.push(await loadPlaces(file, { ...reading, keepCoordinates: false }));
  const columnFor = (dataset: Dataset, setting: string, column?: string) => {
    const having = datasets.filter(({ file, fields }) => column && lookUpField(file, column, setting, fields));
    return having.length === 0 || having.includes(dataset) ? column : undefined;
  };
  const collections: Collection[] = [];
  for (const [position, dataset] of datasets.entries()) {
    const settings = { label: columnFor(dataset, 'label', label), time: columnFor(dataset, 'time', time), scale };
    collections.push(await fileCollection(stemOf(files[position]), dataset, settings, console.error));
  }
  return collections;
}
