// The entry of the process that reads one upload. See upload.ts.

import { once } from 'node:events';
import { InputError } from '../../core/errors.ts';
import { openTable } from '../../io/read/open.ts';
import type { TableReader } from '../../io/read/reader.ts';
import type { CallerLimits } from '../limits.ts';
import { problemOf } from '../problems.ts';
import { uploadWording } from '../wording.ts';
import { ChoiceFinder, type Choices } from './choices.ts';
import { remotePlaces, type SearchRequest } from './remote.ts';
import { STOP_SIGNALS } from './stop-signals.ts';
import { answer, collect, preview, type Task } from './tasks.ts';

export interface WorkerRequest {
  task: Task;
  source: { name: string; path: string };
  output: string;
  limits: CallerLimits;
}

export type WorkerReply<Result> =
  | { result: Result }
  | { problem: ReturnType<typeof problemOf> & Choices }
  | { isOutOfMemory: true }
  | { failure: unknown };

/** The job waits for each reply before it sends the next search. */
async function sendSearch<Reply>(search: SearchRequest): Promise<Reply> {
  process.send?.({ search });
  const [{ reply }] = await once(process, 'message');
  return reply;
}

async function perform({ task, source, output, limits }: WorkerRequest): Promise<WorkerReply<unknown>> {
  const wording = uploadWording(task.optionNames);
  const finder = new ChoiceFinder();
  let table: TableReader | undefined;
  try {
    const allColumns = task.kind === 'answer';
    const maxBytes = limits.upload.unpackedBytes;
    table = await openTable(source, { ...task.reading, wording, allColumns, maxBytes, onSheets: finder.onSheets });
    if (task.kind === 'answer') return { result: await answer(table, task, output, limits, remotePlaces(sendSearch)) };
    if (task.kind === 'collect') return { result: await collect(table, source, task, output, limits) };
    return { result: { ...(await preview(table, source, task, limits)), ...finder.choices(table, task.reading) } };
  } catch (error) {
    if (!(error instanceof InputError)) return { failure: error };
    if (error.code === 'out-of-memory') return { isOutOfMemory: true };
    const problem = problemOf(error, wording);
    if (error.code === 'too-large') return { problem: { ...problem, detail: problem.detail + limits.advice } };
    return { problem: { ...problem, ...finder.choices(table, task.reading) } };
  } finally {
    await table?.close();
  }
}

for (const signal of STOP_SIGNALS) process.on(signal, () => {});
process.once('disconnect', () => process.exit(1));
process.once('message', async (request: WorkerRequest) => process.send?.(await perform(request)));
