// Answers for every row of a file, which may be laid out quite differently from the places.
import type { Dataset } from '../../io/dataset.ts';
import type { ReadOptions } from '../../io/options.ts';
import { Skips } from '../../io/skips.ts';
import { outputShape, runJob } from '../../jobs/job.ts';
import type { Prepared } from '../../jobs/prepare.ts';
import type { Question } from '../../jobs/question.ts';
import type { Output } from '../output.ts';
import { startProgress } from '../progress.ts';
import { type RoleFlags, SecondFile } from '../second-file.ts';

export interface QueryFlags extends RoleFlags<'query'> {
  threads?: number;
}

type Flags = ReadOptions & QueryFlags;

const count = (rows: number) => `${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`;

export async function answerFile(
  path: string,
  places: Dataset,
  model: Prepared,
  question: Question,
  flags: Flags,
  output: Output,
): Promise<void> {
  const file = new SecondFile('query', flags);
  const queries = await file.open(path);
  const tell = (note: string) => console.error(`${queries.name}: ${note}`);
  const progress = process.stderr.isTTY && !output.isOnScreen ? await startProgress() : undefined;
  try {
    const layout = file.layout(queries, places);
    if (model.scale && layout.kind === 'vectors' && layout.origin) layout.origin = model.scale.offsets;
    const { suffix, ...shape } = outputShape(model, question, queries);
    for (const note of [layout.description, ...queries.notes]) tell(file.reword(note));
    if (suffix) tell(`it has columns with the names of the added ones, so those end in ${suffix}`);

    const skips = new Skips(queries, flags);
    const tally = await output.write(shape, async (writer) => {
      const done = await runJob({
        model,
        question,
        queries,
        layout,
        writer,
        threads: flags.threads,
        onFault: (line, cause) => skips.add(line, cause),
        onProgress: (rows) => progress?.update(rows, queries.progress()),
      });
      progress?.stop();
      skips.check(done.rows, layout);
      return done;
    });

    if (skips.count > 0) console.error(skips.summary('wrote a note in place of an answer for'));
    if (tally.outOfRange > 0) tell(`no place is within the maximum distance of ${count(tally.outOfRange)}`);
    if (question.kind === 'classify' && question.minConfidence !== undefined && tally.rows > 0) {
      const labeled = tally.rows - skips.count - tally.outOfRange - tally.abstained;
      const coverage = Math.floor((1000 * labeled) / tally.rows) / 10;
      tell(
        `labeled ${labeled.toLocaleString('en-US')} of ${count(tally.rows)} (coverage ${coverage}%); ` +
          `${count(tally.abstained)} fell short of --min-confidence ${question.minConfidence}`,
      );
    }
    if (tally.ties > 0) tell(`the vote was tied for ${count(tally.ties)}, and went to the nearest; --ties marks them`);
  } catch (error) {
    file.fail(error);
  } finally {
    progress?.stop();
    await queries.close();
  }
}
