// Answers as JSON.
import { writeOpenFeature } from '../collection/feature.ts';
import { type Bytes, utf8 } from '../core/bytes.ts';
import type { Steps } from '../core/steps.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Votes } from '../learn/tally.ts';
import { type Answers, prefetchNeighbors } from '../query/ask.ts';
import type { Neighbors } from '../query/neighbors.ts';
import { prefetchFeature, writeCachedFeature } from './feature-cache.ts';
import { andThen, type Writing, writeList } from './reply.ts';

const [COMMA, CLOSE] = utf8(',}');
const TEXTS = {
  page: '{"type":"FeatureCollection","features":[',
  distance: ',"distance":',
  label: '{"label":',
  ownLabel: ',"label":',
  confidence: ',"confidence":',
  tied: ',"tie":true,"votes":[',
  untied: ',"tie":false,"votes":[',
  share: ',"share":',
  value: '{"value":',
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

/** Writes the answer to one query after another. */
export class AnswerWriter {
  /** Each label as JSON. */
  private readonly labels: Uint8Array[] = [];

  private readonly unanimous = new Map<number, Uint8Array>();

  constructor(
    private readonly answers: Answers,
    private readonly bytes: Bytes,
  ) {}

  /** A FeatureCollection of the first `count` neighbors. `more` is further members, each after a comma. */
  *page(query: number, count: number, more = ''): Steps {
    this.bytes.append(PARTS.page);
    yield* this.features(query, count);
    this.bytes.text(`],"numberReturned":${count}${more}}`);
  }

  /** The answer to any question. It returns the steps that remain, if there are neighbors to write. */
  result(query: number, hasNeighbors: boolean): Steps | undefined {
    const { answers, bytes } = this;
    const { votes, means, counts } = answers;
    if (votes) this.vote(votes, query);
    else if (means) {
      bytes.append(PARTS.value);
      bytes.json(means.at(query));
    } else return this.page(query, counts[query]);
    if (hasNeighbors) return this.neighbors(query);
    bytes.byte(CLOSE);
    return undefined;
  }

  private *neighbors(query: number): Steps {
    this.bytes.append(PARTS.neighbors);
    yield* this.features(query, this.answers.counts[query]);
    this.bytes.ascii(']}');
  }

  private features(query: number, count: number): Steps {
    const { answers, bytes } = this;
    const { starts, sources, rows } = answers.neighbors as Neighbors;
    prefetchNeighbors(answers, query, prefetchFeature);
    return writeList(bytes, count, (rank) => {
      const slot = starts[query] + rank;
      const { table } = answers.segments[sources[slot]];
      const rest =
        answers.votes && table.members.entryOf(rows[slot])
          ? writeOpenFeature(table, rows[slot], bytes, 'label')
          : writeCachedFeature(table, rows[slot], bytes);
      return rest ? andThen(rest, () => this.closeFeature(slot)) : this.closeFeature(slot);
    });
  }

  private closeFeature(slot: number): undefined {
    const { answers, bytes } = this;
    const { sources, rows, distances } = answers.neighbors as Neighbors;
    if (answers.votes) {
      bytes.append(PARTS.ownLabel);
      this.label(answers.targetOf(sources[slot], rows[slot]));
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

export function batchBody(answers: Answers, hasNeighbors: boolean): Writing {
  return function* (bytes) {
    const writer = new AnswerWriter(answers, bytes);
    bytes.ascii('{"results":[');
    for (let query = 0; query < answers.counts.length; query++) {
      if (query > 0) bytes.byte(COMMA);
      const rest = writer.result(query, hasNeighbors);
      if (rest) yield* rest;
      if (query % RESULTS_PER_STEP === 0) yield;
    }
    bytes.ascii(']}');
  };
}
