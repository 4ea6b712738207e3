// Answers for every row of a file, which may be laid out quite differently from the places.
import type { Dataset } from '../../io/dataset.ts';
import { readPoints } from '../../io/detect/extract.ts';
import type { ReadOptions } from '../../io/options.ts';
import type { FileSource } from '../../io/read/input.ts';
import type { TableReader } from '../../io/read/reader.ts';
import { withAllColumns } from '../../jobs/all-columns.ts';
import { answerTable } from '../../jobs/answer-table.ts';
import { placesIn } from '../../jobs/places.ts';
import type { Prepared } from '../../jobs/prepare.ts';
import type { JobQuestion } from '../../jobs/question.ts';
import { areAmong } from '../../jobs/same-points.ts';
import type { OwnRows } from '../../jobs/self.ts';
import type { JobThread } from '../../jobs/threads.ts';
import { quote } from '../command-line.ts';
import { type Output, statOf } from '../output.ts';
import { startProgress } from '../progress.ts';
import { SecondFile, sameFile } from '../second-file.ts';

export interface QueryFlags {
  threads?: number;
  /** What `evaluate` needs to read the same places and vote the same way. */
  evaluateArguments?: string[];
}

type Flags = ReadOptions & QueryFlags;

export interface FileJob {
  /** Gives the file of queries. */
  source(): FileSource;
  places: Dataset;
  model: Prepared;
  question: JobQuestion;
  /** Set if the queries are the places. */
  ownRows?: OwnRows;
  output: Output;
  started: JobThread[];
}

function selfMatchNote({ kind, cellTypes }: JobQuestion, { evaluateArguments = [] }: Flags): string {
  const cure = 'To leave each out of its own answer, give --self in place of the second file';
  if (kind === 'nearest') return `these rows are the places, so each finds itself. ${cure}`;
  if (kind === 'summarize') return `these rows are the places, so each counts itself. ${cure}`;
  const command = ['nearmost', 'evaluate', ...evaluateArguments].map(quote).join(' ');
  const score = cellTypes?.size ? '' : `. To score each row without itself, run: ${command}`;
  return `these rows are the places, so each votes for itself and the answers agree too well. ${cure}${score}`;
}

export async function answerFile(job: FileJob, flags: Flags): Promise<void> {
  const { source, places, model, question, ownRows, output, started } = job;
  const file = ownRows ? sameFile(flags, model.scale) : new SecondFile('query', flags, model.scale);
  const told = new Set(ownRows ? places.notes : []);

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
        ownRows,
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
      if (isAsLong && !ownRows && areAmong(readPoints(queries.sample, layout).points, places.points)) {
        tell(selfMatchNote(question, flags));
      }
    } catch (error) {
      file.fail(error);
    } finally {
      progress?.stop();
    }
  }

  const path = source();
  const canRetry = output.canRetry && typeof path === 'string' && path !== '-' && statOf(path)?.isFile() === true;
  await withAllColumns((allColumns) => file.open(source(), allColumns), answer, canRetry);
}
