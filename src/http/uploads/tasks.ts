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

export type Task = { reading: ReadOptions; optionNames?: string } & (
  | { kind: 'collect'; label?: string; currentLabel?: string; mayGuessLabel: boolean }
  | ({ kind: 'answer'; question: JobQuestion } & Pick<OutputSpec, 'format' | 'raw'>)
);

export interface Results {
  collect: Awaited<ReturnType<typeof collect>>;
  answer: Awaited<ReturnType<typeof answer>>;
}

/** With more columns of answers than this, the limit of rows falls in proportion, so that the output stays bounded. */
const USUAL_ADDED_COLUMNS = 50;

const EMPTY_BACKUP = {
  format: 'ndjson',
  coordinates: 'the backup of an empty collection',
  points: 0,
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

export async function collect(
  table: TableReader,
  source: FileSource,
  task: Task & { kind: 'collect' },
  output: string,
  { upload }: CallerLimits,
) {
  const backup = await backupIn(source, task.reading, upload.unpackedBytes);
  if (backup?.table.size === 0) {
    await writeFile(output, serialize(partsOf(backup.table)));
    return {
      label: task.label ?? backup.settings.label,
      time: backup.settings.time,
      hasIds: true,
      isOrdered: true,
      report: EMPTY_BACKUP,
    };
  }
  const dataset = await loadDataset(table, { ...task.reading, maxRows: upload.rows.collect });
  const profile = profileOf(dataset);
  const notes = [...profile.notes];
  const column = task.label ?? (task.mayGuessLabel && !backup ? profile.labels.at(0) : undefined);
  const label = column === undefined ? backup?.settings.label : propertyName(dataset, column);
  if (task.label === undefined && column !== undefined) {
    notes.push(`Took ${JSON.stringify(label)} as the label, the first column whose values repeat enough.`);
  }
  const { table: items, hasIds } = backup
    ? { table: backup.table, hasIds: true }
    : fileUpdate(dataset, { label: column, currentLabel: task.currentLabel }, (note) => notes.push(note));
  await writeFile(output, serialize(partsOf(items)));
  return {
    label,
    time: backup?.settings.time,
    hasIds,
    isOrdered: backup !== undefined,
    report: { ...profile, notes },
  };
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
