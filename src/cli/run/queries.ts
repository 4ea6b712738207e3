// Answers for every row of a file, which may be laid out quite differently from the places.
import type { Dataset } from '../../io/dataset.ts';
import { readPoints } from '../../io/detect/extract.ts';
import type { ReadOptions } from '../../io/options.ts';
import type { TableReader } from '../../io/read/reader.ts';
import { withAllColumns } from '../../jobs/all-columns.ts';
import { answerTable } from '../../jobs/answer-table.ts';
import type { JobQuestion } from '../../jobs/answers.ts';
import { placesIn } from '../../jobs/places.ts';
import type { Prepared } from '../../jobs/prepare.ts';
import { areAmong } from '../../jobs/same-points.ts';
import type { JobThread } from '../../jobs/threads.ts';
import type { Question } from '../../query/question.ts';
import { quote } from '../command-line.ts';
import { type Output, statOf } from '../output.ts';
import { startProgress } from '../progress.ts';
import { SecondFile } from '../second-file.ts';

export interface QueryFlags {
  threads?: number;
  /** What `evaluate` needs to read the same places and vote the same way. */
  evaluateArguments?: string[];
}

type Flags = ReadOptions & QueryFlags;

function selfMatchNote(question: Question, { evaluateArguments = [] }: Flags): string {
  if (question.kind === 'nearest') {
    return (
      'these rows are the places, so each finds itself. ' +
      `For ${question.k} besides itself, give -k ${question.k + 1} and drop each row's match with itself`
    );
  }
  const command = ['nearmost', 'evaluate', ...evaluateArguments].map(quote).join(' ');
  return (
    'these rows are the places, so each votes for itself and the answers agree too well. ' +
    `To score each row without itself, run: ${command}`
  );
}

export async function answerFile(
  path: string,
  places: Dataset,
  model: Prepared,
  question: JobQuestion,
  flags: Flags,
  output: Output,
  started: JobThread[],
): Promise<void> {
  const file = new SecondFile('query', flags, model.scale);
  const told = new Set<string>();

  async function answer(queries: TableReader, checkColumns: () => void): Promise<void> {
    function tell(note: string): void {
      if (!told.has(note)) console.error(`${queries.name}: ${note}`);
      told.add(note);
    }
    const progress = process.stderr.isTTY && !output.isOnScreen ? await startProgress() : undefined;
    try {
      const layout = file.layout(queries, places);
      const { rows, skips, notes } = await answerTable({
        places: placesIn(model.table, question),
        question,
        queries,
        layout,
        threads: flags.threads,
        // A job stops its workers, so one that is done again starts its own.
        started: started.splice(0),
        format: output.format,
        strict: flags.strict,
        write: (spec, produce) => output.write(spec, (writer) => produce(writer).finally(() => progress?.stop())),
        onNote: tell,
        onProgress: (rows) => {
          checkColumns();
          progress?.update(rows, queries.progress());
        },
      });
      if (skips.count > 0) console.error(skips.summary('wrote a note in place of an answer for'));
      for (const note of notes) tell(note);
      const isAsLong = rows === places.size + places.skipped.count && 2 * places.shapeCount <= places.size;
      if (isAsLong && areAmong(readPoints(queries.sample, layout).points, places.points)) {
        tell(selfMatchNote(question, flags));
      }
    } catch (error) {
      file.fail(error);
    } finally {
      progress?.stop();
    }
  }

  const canRetry = output.canRetry && path !== '-' && statOf(path)?.isFile() === true;
  await withAllColumns((allColumns) => file.open(path, allColumns), answer, canRetry);
}
