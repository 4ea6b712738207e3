// Answers as JSON.
import { type FeatureForm, writeOpenFeature } from '../../collection/feature.ts';
import { type Bytes, utf8 } from '../../core/bytes.ts';
import { finish, type Steps } from '../../core/steps.ts';
import { NO_LABEL } from '../../learn/ballot.ts';
import type { Votes } from '../../learn/tally.ts';
import { type Uncertainty, uncertaintyAt } from '../../learn/uncertainty/uncertainty.ts';
import { type Answers, prefetchNeighbors } from '../../query/ask.ts';
import type { Neighbors } from '../../query/neighbors.ts';
import type { Row } from '../../table/segment.ts';
import { prefetchFeature, writeCachedFeature } from './feature-cache.ts';
import { andThen, type Writing, writeList } from './reply.ts';

const [OPEN, COMMA, CLOSE] = utf8('{,}');
const TEXTS = {
  page: '"type":"FeatureCollection","features":[',
  distance: ',"distance":',
  label: '"label":',
  group: ',"group":',
  more: ',"more":true',
  ownLabel: ',"label":',
  confidence: ',"confidence":',
  tied: ',"tie":true,"votes":[',
  untied: ',"tie":false,"votes":[',
  share: ',"share":',
  value: '"value":',
  estimate: '"estimate":',
  probability: ',"probability":',
  low: ',"low":',
  high: ',"high":',
  neighbors: ',"neighbors":[',
  none: 'null',
  endOfList: ']',
};
const PARTS = Object.fromEntries(Object.entries(TEXTS).map(([name, text]) => [name, utf8(text)])) as Record<
  keyof typeof TEXTS,
  Uint8Array
>;
/** Fewer results than this are written in one step. */
const RESULTS_PER_STEP = 64;

export interface ResultWriter {
  /** Writes a query's result without its braces. It returns the steps that remain of a long one. */
  members(query: number): Steps | undefined;
}

interface AnswerForm {
  /** Whether a vote or an estimate lists them. */
  neighbors: boolean;
  properties?: string[];
}

/** Writes the answer to one query after another. */
export class AnswerWriter implements ResultWriter {
  /** Each label as JSON. */
  private readonly labels: Uint8Array[] = [];

  private readonly unanimous = new Map<number, Uint8Array>();
  private readonly featureForm: FeatureForm;
  /** By segment, the column of `per`, where each Feature names its group. Asking has read it already. */
  private readonly groupColumns;

  constructor(
    private readonly answers: Answers,
    private readonly bytes: Bytes,
    private readonly form: AnswerForm,
    per?: string,
  ) {
    const { votes, means, segments } = answers;
    const { properties } = form;
    this.groupColumns =
      per === undefined || votes || means ? undefined : segments.map(({ table }) => finish(table.column(per)));
    this.featureForm = { properties, taken: votes ? ['label'] : this.groupColumns && ['group'] };
  }

  members(query: number): Steps | undefined {
    const { votes, means, groups } = this.answers;
    if (!votes && !means) return this.page(query);
    return groups ? this.groups(query, groups) : this.tally(query, PARTS.value);
  }

  private *page(query: number): Steps {
    const { answers, bytes } = this;
    bytes.append(PARTS.page);
    yield* this.features(query);
    bytes.ascii(`],"numberReturned":${answers.counts[query]}`);
    if (answers.more?.[query]) bytes.append(PARTS.more);
  }

  private *groups(query: number, values: readonly string[]): Steps {
    const { bytes } = this;
    const close = () => bytes.byte(CLOSE);
    bytes.ascii('"groups":[');
    yield* writeList(bytes, values.length, (group) => {
      bytes.byte(OPEN);
      bytes.append(PARTS.value);
      bytes.json(values[group]);
      bytes.byte(COMMA);
      return andThen(this.tally(query * values.length + group, PARTS.estimate), close);
    });
    bytes.append(PARTS.endOfList);
  }

  /** A vote, or a mean under the given key. */
  private tally(answer: number, key: Uint8Array): Steps | undefined {
    const { bytes } = this;
    const { votes, means, uncertainty, more } = this.answers;
    if (votes) this.vote(votes, answer);
    else {
      bytes.append(key);
      bytes.json(means?.at(answer));
    }
    if (uncertainty) this.uncertainty(uncertainty, answer);
    if (more?.[answer]) bytes.append(PARTS.more);
    return this.form.neighbors ? this.neighbors(answer) : undefined;
  }

  private uncertainty(uncertainty: Uncertainty, answer: number): void {
    for (const [name, figure] of Object.entries(uncertaintyAt(uncertainty, answer))) {
      this.bytes.append(PARTS[name as keyof typeof PARTS]);
      this.bytes.json(figure);
    }
  }

  private *neighbors(answer: number): Steps {
    this.bytes.append(PARTS.neighbors);
    yield* this.features(answer);
    this.bytes.append(PARTS.endOfList);
  }

  private features(answer: number): Steps {
    const { answers, bytes } = this;
    prefetchNeighbors(answers, answer, prefetchFeature);
    return writeList(bytes, answers.counts[answer], (rank) => this.feature(answer, rank));
  }

  /** Writes one neighbor. It returns the steps that remain of a long one. */
  feature(answer: number, rank: number): Steps | undefined {
    const { answers, bytes, featureForm } = this;
    const { starts, sources, rows } = answers.neighbors as Neighbors;
    const slot = starts[answer] + rank;
    const { table } = answers.segments[sources[slot]];
    const rest =
      featureForm.properties || (featureForm.taken && table.members.entryOf(rows[slot]))
        ? writeOpenFeature(table, rows[slot], bytes, featureForm)
        : writeCachedFeature(table, rows[slot], bytes);
    return rest ? andThen(rest, () => this.closeFeature(slot)) : this.closeFeature(slot);
  }

  private closeFeature(slot: number): undefined {
    const { answers, bytes, groupColumns } = this;
    const { sources, rows, distances } = answers.neighbors as Neighbors;
    if (answers.votes) {
      bytes.append(PARTS.ownLabel);
      this.label(answers.targetOf(sources[slot], rows[slot]));
    } else if (groupColumns) {
      const column = groupColumns[sources[slot]];
      bytes.append(PARTS.group);
      bytes.json(column.label(column.entryOf(rows[slot])));
    }
    bytes.append(PARTS.distance);
    bytes.number(distances[slot]);
    bytes.byte(CLOSE);
  }

  /** Most votes are unanimous, and then read the same as the last for that label. */
  private vote(votes: Votes, query: number): void {
    const { bytes } = this;
    const winner = votes.winners[query];
    const isUnanimous = winner !== NO_LABEL && votes.shares[votes.shareStarts[query]] === 1 && !votes.ties[query];
    const known = isUnanimous ? this.unanimous.get(winner) : undefined;
    const start = bytes.length;
    if (known) bytes.append(known);
    else this.writeVote(votes, query);
    if (isUnanimous && !known && query > 0) this.unanimous.set(winner, bytes.buffer.slice(start, bytes.length));
  }

  private writeVote({ winners, confidences, ties, shares, shareStarts }: Votes, query: number): void {
    const { bytes } = this;
    bytes.append(PARTS.label);
    this.label(winners[query]);
    bytes.append(PARTS.confidence);
    bytes.number(confidences[query]);
    bytes.append(ties[query] ? PARTS.tied : PARTS.untied);
    const start = shareStarts[query];
    for (let i = 0; i < shares[start]; i++) {
      if (i > 0) bytes.byte(COMMA);
      bytes.byte(OPEN);
      bytes.append(PARTS.label);
      this.label(shares[start + 2 * i + 1]);
      bytes.append(PARTS.share);
      bytes.number(shares[start + 2 * i + 2]);
      bytes.byte(CLOSE);
    }
    bytes.append(PARTS.endOfList);
  }

  private label(code: number): void {
    if (code !== NO_LABEL) this.labels[code] ??= Buffer.from(JSON.stringify(this.answers.labels[code]));
    this.bytes.append(code === NO_LABEL ? PARTS.none : this.labels[code]);
  }
}

/** Roughly how many vertices the neighbors of all the queries have. */
export function verticesOf({ segments, counts, neighbors }: Answers): number {
  let vertices = 0;
  if (neighbors === undefined || segments.every(({ table }) => table.geometry.shapeCount === 0)) return vertices;
  const { starts, sources, rows } = neighbors;
  for (let query = 0; query < counts.length; query++) {
    for (let slot = starts[query]; slot < starts[query] + counts[query]; slot++) {
      vertices += segments[sources[slot]].table.vertices(rows[slot]);
    }
  }
  return vertices;
}

function* writeOne(writer: ResultWriter, bytes: Bytes, more: string): Steps {
  bytes.byte(OPEN);
  const rest = writer.members(0);
  if (rest) yield* rest;
  bytes.text(`${more}}`);
}

/** `more` is further members, each after a comma. A generator function made here would cost a microsecond or two. */
export function oneBody(writerOf: (bytes: Bytes) => ResultWriter, more = ''): Writing {
  return (bytes) => writeOne(writerOf(bytes), bytes, more);
}

/** Where the queries are `items`, each result starts with the id of its own. */
export function batchBody(writerOf: (bytes: Bytes) => ResultWriter, count: number, items?: Row[]): Writing {
  return function* (bytes) {
    const writer = writerOf(bytes);
    bytes.ascii('{"results":[');
    for (let query = 0; query < count; query++) {
      if (query > 0) bytes.byte(COMMA);
      bytes.byte(OPEN);
      if (items) {
        bytes.ascii('"id":');
        items[query].table.ids.writeJson(items[query].row, bytes);
        bytes.byte(COMMA);
      }
      const rest = writer.members(query);
      if (rest) yield* rest;
      bytes.byte(CLOSE);
      if (query % RESULTS_PER_STEP === 0) yield;
    }
    bytes.ascii(']}');
  };
}
