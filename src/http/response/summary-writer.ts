// Summaries as JSON.
import { propertiesByStatistic, type Summed } from '../../collection/summary.ts';
import { type Bytes, utf8 } from '../../core/bytes.ts';
import type { Steps } from '../../core/steps.ts';
import type { Summarize } from '../../query/question.ts';
import type { Summaries } from '../../query/summaries.ts';
import type { Statistic } from '../../search/totals.ts';
import { writeList } from './reply.ts';

export class SummaryWriter {
  /** Each figure after the count and the distance, with the text that leads up to it. */
  private readonly figures: { lead: Uint8Array; statistic: Statistic; property: string }[];

  constructor(
    private readonly summed: Summed,
    question: Pick<Summarize, Statistic>,
    private readonly hasDistance: boolean,
    private readonly bytes: Bytes,
  ) {
    this.figures = propertiesByStatistic(question).flatMap(([statistic, properties], position) =>
      properties.map((property, at) => {
        const opening = at > 0 ? ',' : `${position > 0 ? '}' : ''},"${statistic}":{`;
        return { lead: utf8(`${opening}${JSON.stringify(property)}:`), statistic, property };
      }),
    );
  }

  /** As `AnswerWriter.members`. */
  members(query: number): Steps | undefined {
    const { whole, byGroup, more } = this.summed;
    this.totals(whole, query);
    if (more?.[query]) this.bytes.ascii(',"more":true');
    return byGroup && this.groups(byGroup, query);
  }

  private *groups({ summaries, groups }: NonNullable<Summed['byGroup']>, query: number): Steps {
    const { bytes } = this;
    bytes.ascii(',"groups":[');
    yield* writeList(bytes, groups.length, (group) => {
      bytes.ascii('{"value":');
      bytes.json(groups[group]);
      bytes.ascii(',');
      this.totals(summaries, query * groups.length + group);
      return void bytes.ascii('}');
    });
    bytes.ascii(']');
  }

  private totals(summaries: Summaries, answer: number): void {
    const { bytes, figures } = this;
    bytes.ascii('"count":');
    bytes.number(summaries.counts[answer]);
    if (this.hasDistance) {
      bytes.ascii(',"distance":');
      this.figure(summaries.nearest[answer]);
    }
    for (const { lead, statistic, property } of figures) {
      bytes.append(lead);
      this.figure(summaries.value(answer, statistic, property));
    }
    if (figures.length > 0) bytes.ascii('}');
  }

  private figure(value: number | null): void {
    if (Number.isFinite(value)) this.bytes.number(value as number);
    else this.bytes.ascii('null');
  }
}
