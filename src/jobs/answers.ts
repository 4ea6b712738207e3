// The cells that each kind of question adds to a query's row, under the columns of columns.ts.
import type { CellWriter } from '../io/write/format.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Means, Votes } from '../learn/tally.ts';
import type { Intervals } from '../learn/uncertainty/interval.ts';
import type { Answers } from '../query/ask.ts';
import type { Neighbors } from '../query/neighbors.ts';
import { type Summaries, statisticsOf } from '../query/summaries.ts';
import type { Cell } from '../table/cell.ts';
import type { Geometry } from '../table/geometry.ts';
import type { Table } from '../table/table.ts';
import { placeReader } from './place-columns.ts';
import type { JobQuestion } from './question.ts';

/** As much of Answers as a job needs. That of a vote or an estimate can cross to another process. */
export type JobAnswers = Pick<
  Answers,
  'counts' | 'nearest' | 'more' | 'labels' | 'neighbors' | 'summaries' | 'uncertainty'
> & {
  votes?: Pick<Votes, 'winners' | 'confidences' | 'ties' | 'shares' | 'shareStarts'>;
  means?: Pick<Means, 'values'>;
};

/** Writes the added cells of one output row, from the answer's first to the note. Only a join has more than one `rank`. */
export type Filler = (answers: JobAnswers, query: number, rank: number) => void;

/** Writes the cells of one answer, and returns any note. */
type AnswerFiller = (answers: JobAnswers, answer: number) => string | null;
type Round = Geometry['round'];
type Asking<Kind> = JobQuestion & { kind: Kind };

/** How many answers a query has. */
export const widthOf = ({ kind, groups }: JobQuestion) => (kind === 'nearest' ? 1 : (groups?.length ?? 1));

function fillEmpty(output: CellWriter, count: number): null {
  for (let cell = 0; cell < count; cell++) output.nextCell(null);
  return null;
}

/** To four decimals. A learned chance is never quite 0 or 1, so rounding doesn't make it so. */
const roundChance = (chance: number) => Math.min(9999, Math.max(1, Math.round(chance * 1e4))) / 1e4;

/** Writes a range to four digits of its width, but never so that it loses its estimate. */
function fillRange(output: CellWriter, estimate: number, low: number, high: number): void {
  let scale = 1;
  while ((high - low) * scale < 1000 && scale < 1e22) scale *= 10;
  const canRound = scale < 1e22;
  output.nextNumber(canRound ? Math.min(estimate, Math.round(low * scale) / scale) : low);
  output.nextNumber(canRound ? Math.max(estimate, Math.round(high * scale) / scale) : high);
}

function shareFiller(shown: string[], output: CellWriter) {
  const positions = new Map(shown.map((label, position) => [label, position]));
  const row = new Float64Array(shown.length);
  return ({ votes, labels }: JobAnswers, answer: number) => {
    const { shares, shareStarts } = votes as Votes;
    const start = shareStarts[answer];
    row.fill(0);
    for (let i = 0; i < shares[start]; i++)
      row[positions.get(labels[shares[start + 2 * i + 1]]) as number] = shares[start + 2 * i + 2];
    for (let position = 0; position < row.length; position++) output.nextNumber(row[position]);
  };
}

function voteFiller(question: Asking<'classify'>, output: CellWriter, round: Round): AnswerFiller {
  const { ties: marksTies, shareLabels, uncertainty } = question;
  const doubt = `confidence below ${question.minConfidence}`;
  const fillShares = shareLabels && shareFiller(shareLabels, output);
  const cellCount = 3 + (uncertainty ? 1 : 0) + (marksTies ? 1 : 0) + (shareLabels?.length ?? 0);
  return (answers, answer) => {
    if (answers.counts[answer] === 0) return fillEmpty(output, cellCount);
    const { winners, confidences, ties } = answers.votes as Votes;
    const hasLabel = winners[answer] !== NO_LABEL;
    output.nextCell(hasLabel ? answers.labels[winners[answer]] : null);
    output.nextNumber(confidences[answer]);
    if (uncertainty) {
      const chances = answers.uncertainty?.probabilities as Float64Array;
      if (hasLabel) output.nextNumber(roundChance(chances[answer]));
      else output.nextCell(null);
    }
    if (marksTies) output.nextCell(ties[answer] === 1);
    output.nextNumber(round(answers.nearest[answer]));
    fillShares?.(answers, answer);
    return hasLabel ? null : doubt;
  };
}

function meanFiller(question: Asking<'estimate'>, output: CellWriter, round: Round): AnswerFiller {
  const hasRange = question.uncertainty === true;
  return ({ counts, means, nearest, uncertainty }, answer) => {
    if (counts[answer] === 0) return fillEmpty(output, hasRange ? 4 : 2);
    const estimate = (means as Means).values[answer];
    output.nextNumber(estimate);
    if (hasRange) {
      const { lows, highs } = uncertainty as Intervals;
      fillRange(output, estimate, lows[answer], highs[answer]);
    }
    output.nextNumber(round(nearest[answer]));
    return null;
  };
}

function summaryFiller(question: Asking<'summarize'>, output: CellWriter, round: Round): AnswerFiller {
  const statistics = statisticsOf(question);
  return ({ counts, nearest, summaries }, answer) => {
    output.nextNumber(counts[answer]);
    output.nextCell(counts[answer] > 0 ? round(nearest[answer]) : null);
    for (const { statistic, property } of statistics)
      output.nextCell((summaries as Summaries).value(answer, statistic, property));
    return null;
  };
}

function pairFiller(question: JobQuestion, output: CellWriter, round: Round, table: Table): Filler {
  const readPlace = placeReader(table, question.placeColumns ?? []);
  const cells: Cell[] = [];
  const writeId = output.cellsByKey((row) => [table.ids.at(row) || null]);
  const writePlace = output.cellsByKey((row) => {
    readPlace(row, cells);
    return cells;
  });
  return ({ neighbors }, query, rank) => {
    const { starts, rows, distances, ranks } = neighbors as Neighbors;
    const slot = starts[query] + rank;
    output.nextNumber((ranks ? ranks[slot] : rank) + 1);
    writeId(rows[slot]);
    output.nextNumber(round(distances[slot]));
    writePlace(rows[slot]);
    output.nextCell(null);
  };
}

/** A join needs the `table` that was asked. */
export function fillerFor(
  question: JobQuestion,
  output: CellWriter,
  { round, table }: { round: Round; table?: Table },
): Filler {
  if (question.kind === 'nearest') return pairFiller(question, output, round, table as Table);
  const fill =
    question.kind === 'classify'
      ? voteFiller(question, output, round)
      : question.kind === 'estimate'
        ? meanFiller(question, output, round)
        : summaryFiller(question, output, round);
  const width = widthOf(question);
  if (width === 1) return (answers, query) => output.nextCell(fill(answers, query));
  return (answers, query) => {
    let note: string | null = null;
    for (let group = 0; group < width; group++) note = fill(answers, query * width + group) ?? note;
    output.nextCell(note);
  };
}

/** Why a query has no answer. */
export function noAnswerNote({ maxDistance = Infinity, cellTypes, self }: JobQuestion): string {
  const place = self ? 'no other place' : 'no place';
  if (cellTypes?.size) return `${place} ${maxDistance < Infinity ? 'in range ' : ''}passes the filter`;
  return maxDistance < Infinity ? `${place} within the maximum distance` : `${place} can answer`;
}
