import type { Steps } from '../core/steps.ts';
import { addValue, clearTotals, STATISTICS, type Statistic, statisticOf, TOTALS } from '../search/totals.ts';
import type { Segment } from '../table/segment.ts';
import type { Found } from './answer.ts';
import type { Summarize } from './question.ts';

/** Each statistic that a question asks for, with its property, in the order in which an answer shows them. */
export const statisticsOf = (question: Pick<Summarize, Statistic>) =>
  STATISTICS.flatMap((statistic) => {
    const given = question[statistic] ?? [];
    const properties = typeof given === 'string' ? given.split(',').map((name) => name.trim()) : given;
    return [...new Set(properties)].map((property) => ({ statistic, property }));
  });

/** By answer: how many rows there are, how near the nearest is, and what their numbers come to. */
export class Summaries implements Found {
  readonly counts: Int32Array;
  readonly nearest: Float64Array;
  /** For each answer, the totals of one property after another. */
  readonly totals: Float64Array;

  private constructor(
    count: number,
    readonly properties: string[],
    /** By segment and then by property: a row's number, or NaN. */
    readonly readers: ((row: number) => number)[][],
  ) {
    this.counts = new Int32Array(count);
    this.nearest = new Float64Array(count).fill(Infinity);
    this.totals = clearTotals(new Float64Array(TOTALS * properties.length * count));
  }

  static *of(segments: readonly Segment[], question: Pick<Summarize, Statistic>, count: number): Steps<Summaries> {
    const properties = [...new Set(statisticsOf(question).map(({ property }) => property))];
    const readers = segments.map((): ((row: number) => number)[] => []);
    for (const [segment, { table }] of segments.entries()) {
      for (const property of properties) {
        const column = yield* table.column(property);
        readers[segment].push((row) => column.amount(column.entryOf(row)));
      }
    }
    return new Summaries(count, properties, readers);
  }

  /** Where an answer's totals start. */
  firstOf(answer: number): number {
    return TOTALS * this.properties.length * answer;
  }

  add(answer: number, segment: number, row: number, distance: number): void {
    this.counts[answer]++;
    if (distance < this.nearest[answer]) this.nearest[answer] = distance;
    const readers = this.readers[segment];
    for (let i = 0; i < readers.length; i++) addValue(this.totals, this.firstOf(answer) + TOTALS * i, readers[i](row));
  }

  /** Rows that have no number there are passed over. Of none, the sum is 0 and the others are null. */
  value(answer: number, statistic: Statistic, property: string): number | null {
    return statisticOf(statistic, this.totals, this.firstOf(answer) + TOTALS * this.properties.indexOf(property));
  }
}
