// What is done with an uploaded file. It runs in the worker, and leaves its bulk in the file `output`.

import { writeFile } from 'node:fs/promises';
import { serialize } from 'node:v8';
import { propertyName } from '../../collection/file.ts';
import { fileUpdate } from '../../collection/file-update.ts';
import { checkRows } from '../../core/errors.ts';
import { word } from '../../core/message.ts';
import { findLayout } from '../../io/detect/find-layout.ts';
import { loadDataset } from '../../io/load.ts';
import type { ReadOptions } from '../../io/options.ts';
import { profileOf } from '../../io/profile.ts';
import { type FileSource, Input } from '../../io/read/input.ts';
import type { TableReader } from '../../io/read/reader.ts';
import { isForSpreadsheets, type OutputSpec } from '../../io/write/format.ts';
import { fileSink } from '../../io/write/sink.ts';
import { Writer } from '../../io/write/writer.ts';
import { answerTable, guardNote } from '../../jobs/answer-table.ts';
import { addedColumns } from '../../jobs/columns.ts';
import type { PlaceSearch } from '../../jobs/places.ts';
import type { JobQuestion } from '../../jobs/question.ts';
import { isBackup, readBackup } from '../../store/backup.ts';
import { partsOf } from '../../table/transfer.ts';
import type { CallerLimits } from '../limits.ts';
import type { Choices } from './choices.ts';
import { sampleOf } from './sample.ts';

interface Labels {
  label?: string;
  currentLabel?: string;
  mayGuessLabel: boolean;
}

export type Task = { reading: ReadOptions; optionNames?: string } & (
  | ({ kind: 'collect' } & Labels)
  | ({ kind: 'preview' } & Labels)
  | ({ kind: 'answer'; question: JobQuestion } & Pick<OutputSpec, 'format' | 'raw'>)
);

export interface Results {
  collect: Awaited<ReturnType<typeof collect>>;
  preview: Awaited<ReturnType<typeof preview>> & Choices;
  answer: Awaited<ReturnType<typeof answer>>;
}

/** With more columns of answers than this, the limit of rows falls in proportion, so that the output stays bounded. */
const USUAL_ADDED_COLUMNS = 50;

const EMPTY_BACKUP = {
  format: 'ndjson',
  coordinates: 'the backup of an empty collection',
  points: 0,
  shapes: 0,
  skipped: 0,
  skippedRows: [],
  notes: [],
  columns: [],
};

/** An export is restored as `nearmost import` restores it, with its label and its expiry times. */
async function backupIn(
  source: FileSource,
  { id, latColumn, lonColumn, pointColumn, sheet }: ReadOptions,
  maxBytes: number,
) {
  const input = await Input.open(source, { sheet, maxBytes });
  try {
    // Read even where columns are named, so that a cut one is refused.
    const backup = isBackup(input) ? await readBackup(input) : undefined;
    return (id ?? latColumn ?? lonColumn ?? pointColumn) === undefined ? backup : undefined;
  } finally {
    await input.close();
  }
}

/** The file as a collection's items and settings. A preview and a write both start here, so they can't disagree. */
async function readItems(
  file: TableReader,
  source: FileSource,
  task: Task & Labels,
  maxRows: number,
  maxBytes: number,
) {
  const backup = await backupIn(source, task.reading, maxBytes);
  const time = backup?.settings.time;
  if (backup?.table.size === 0) {
    const label = task.label ?? backup.settings.label;
    return { items: backup.table, label, time, hasIds: true, isOrdered: true, report: EMPTY_BACKUP };
  }
  const dataset = await loadDataset(file, { ...task.reading, maxRows });
  const profile = profileOf(dataset);
  const notes = [...profile.notes];
  const column = task.label ?? (task.mayGuessLabel && !backup ? profile.labels.at(0) : undefined);
  const label = column === undefined ? backup?.settings.label : propertyName(dataset, column);
  if (task.kind === 'collect' && task.label === undefined && column !== undefined) {
    notes.push(`Took ${JSON.stringify(label)} as the label, the first column whose values repeat enough.`);
  }
  const { table: items, hasIds } = backup
    ? { table: backup.table, hasIds: true }
    : fileUpdate(dataset, { label: column, currentLabel: task.currentLabel }, (note) => notes.push(note));
  return { items, label, time, hasIds, isOrdered: backup !== undefined, report: { ...profile, notes } };
}

export async function collect(
  file: TableReader,
  source: FileSource,
  task: Task & Labels,
  output: string,
  { upload }: CallerLimits,
) {
  const { items, ...rest } = await readItems(file, source, task, upload.rows.collect, upload.unpackedBytes);
  await writeFile(output, serialize(partsOf(items)));
  return rest;
}

export async function preview(file: TableReader, source: FileSource, task: Task & Labels, { upload }: CallerLimits) {
  // Those who may store nothing can still see what they may have answered.
  const maxRows = upload.rows.collect || upload.rows.answer;
  const { items, label, report } = await readItems(file, source, task, maxRows, upload.unpackedBytes);
  return { report, label, sample: sampleOf(items, label) };
}

export async function answer(
  queries: TableReader,
  task: Task & { kind: 'answer' },
  output: string,
  { upload }: CallerLimits,
  places: PlaceSearch,
) {
  const { reading, question, format, raw } = task;
  const told: string[] = [];
  const mostRows = Math.floor(upload.rows.answer * Math.min(1, USUAL_ADDED_COLUMNS / addedColumns(question).length));
  const { rows, labeled, skips, notes } = await answerTable({
    layout: findLayout(queries, reading),
    places,
    question,
    queries,
    format,
    strict: reading.strict,
    onNote: (note) => told.push(note),
    onProgress: (rows) => checkRows(queries.name, rows, mostRows),
    async write(spec, produce) {
      const sink = await fileSink(output, { markUtf8: isForSpreadsheets({ format, raw }) });
      const writer = new Writer({ ...spec, format, raw }, sink);
      const counts = await produce(writer);
      await writer.end();
      if (writer.guarded > 0) told.push(word(guardNote(writer.guarded), queries.wording));
      return counts;
    },
  });
  const faults = skips.first.map(({ line, cause }) => `${queries.unit} ${line}: ${cause}`);
  return { rows, labeled, skipped: skips.count, notes: [...told, ...notes, ...faults] };
}
