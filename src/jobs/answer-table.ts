// A job from start to end, with what its user should be told. The command and the service both run this.

import { counted, formatCount } from '../core/counts.ts';
import { cure, type Message, msg, option, setting, word } from '../core/message.ts';
import { columnTypesOf } from '../io/column-types.ts';
import { readPoints } from '../io/detect/extract.ts';
import { Skips } from '../io/detect/skips.ts';
import { numberStylesOf } from '../io/load.ts';
import { isTyped, type OutputFormat, type OutputSpec } from '../io/write/format.ts';
import type { Writer } from '../io/write/writer.ts';
import { noAnswerNote } from './answers.ts';
import { checkAxes } from './check-axes.ts';
import { outputSpec } from './columns.ts';
import { type Job, type JobCounts, runJob } from './job.ts';
import { findQueryFields } from './query-cells.ts';
import type { JobQuestion } from './question.ts';
import { forPointsOnly, SHAPE_AGAINST_SHAPES } from './shapes.ts';

export interface TableJob extends Omit<Job, 'writer' | 'onFault' | 'queryFields'> {
  /** What `write` will write. */
  format: OutputFormat;
  /** Makes a row that can't be used an error. */
  strict?: boolean;
  /** Runs `produce`, and completes the output only if that succeeds. */
  write(spec: Omit<OutputSpec, 'format' | 'raw'>, produce: (writer: Writer) => Promise<JobCounts>): Promise<JobCounts>;
  /** Told how the file is read, before the work begins. */
  onNote(note: string): void;
}

export const guardNote = (cells: number) =>
  msg`Put ' before ${counted(cells, 'cell')} that a spreadsheet would run as a formula.${cure` ${setting({ raw: true })} turns that off.`}`;

/** For so many rows of a file, or for one point. */
export function cutNote({ kind, k }: JobQuestion, rows?: number): Message {
  const whose = rows === undefined ? '' : ` of ${counted(rows)}`;
  const used = kind === 'nearest' ? 'are listed' : 'count';
  return msg`more than ${k} places are in range${whose}, and only the nearest ${k} ${used}. For all of them, give ${option('within')} in place of ${option('maxDistance')}`;
}

function whyOnlyPoints(question: JobQuestion): string | undefined {
  if (question.metric === 'geodesic') return 'it is a shape, and the geodesic metric measures between points only';
  if ('uncertainty' in question && question.uncertainty)
    return 'it is a shape, and uncertainty is learned for points only';
}

/** `notes` tell how the answers came out. */
export async function answerTable({ format, strict, write, onNote, ...job }: TableJob) {
  const { places, question, queries } = job;
  const { hasShapes, areZones } = await places.kinds();
  const shapeRefusal = hasShapes ? SHAPE_AGAINST_SHAPES : whyOnlyPoints(question);
  const layout = shapeRefusal ? forPointsOnly(queries, job.layout, shapeRefusal) : job.layout;
  if (!question.self)
    await checkAxes(queries.name, layout, () => places.findSwap(readPoints(queries.sample, layout).points));
  const queryFields = question.cellTypes && findQueryFields(queries, layout, question.cellTypes);
  const styles = format.endsWith('json') || isTyped(format) ? numberStylesOf(queries, layout) : [];
  const { suffix, ...spec } = outputSpec(question, { ...queries, types: columnTypesOf(queries, layout) }, styles);
  spec.hasPlaces = layout.kind === 'places';
  for (const note of [layout.description, ...queries.notes]) onNote(note);
  const notesTold = queries.notes.length;
  if (suffix) onNote(`it has columns with the names of the added ones, so those end in ${suffix}`);

  const skips = new Skips(queries, { strict });
  const { rows, outOfRange, abstained, apart, ties, cut } = await write(spec, async (writer) => {
    const counts = await runJob({
      ...job,
      layout,
      queryFields,
      writer,
      onFault: (line, cause) => skips.add(line, cause),
    });
    skips.check(counts.rows, layout);
    return counts;
  });

  const labeled = rows - skips.count - outOfRange - abstained;
  // An encoding is named where ASCII ends, which may be far into the file.
  const notes = queries.notes.slice(notesTold);
  const add = (note: Message) => notes.push(word(note, queries.wording));
  const isFiltered = Boolean(queryFields?.length);
  const countsOutside = areZones && !question.minDistance && !isFiltered && question.kind !== 'summarize';
  if (countsOutside) {
    const answered = `, and ${outOfRange > 0 ? `${formatCount(apart)} of them ` : ''}went by the nearest`;
    const offer = cure`; ${setting({ maxDistance: 0 })} leaves those unanswered`;
    add([`${counted(outOfRange + apart)} lay outside every polygon`, apart > 0 ? [answered, offer] : '']);
  }
  if (outOfRange > 0 && !(countsOutside && question.maxDistance === 0)) {
    const isPlain = question.maxDistance !== undefined && !isFiltered && !question.self;
    add(
      `${isPlain ? 'no place is within the maximum distance of' : `${noAnswerNote(question)} for`} ${counted(outOfRange)}`,
    );
  }
  if (cut > 0) add(cutNote(question, cut));
  if (question.kind === 'classify' && question.minConfidence !== undefined && rows > 0) {
    const coverage = Math.floor((1000 * labeled) / rows) / 10;
    const shortfall = cure`; ${counted(abstained)} fell short of ${setting({ minConfidence: question.minConfidence })}`;
    add(msg`labeled ${formatCount(labeled)} of ${counted(rows)} (coverage ${coverage}%)${shortfall}`);
  }
  if (ties > 0) {
    const tied =
      question.k === 1
        ? `places with different labels were equally near for ${counted(ties)}, and the first was taken`
        : `the vote was tied for ${counted(ties)}, and went to the nearest`;
    add(msg`${tied}${cure`; ${setting({ ties: true })} marks them`}`);
  }
  return { rows, labeled, skips, notes };
}
