import { createHash } from 'node:crypto';
import TinyQueue from 'tinyqueue';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Steps } from './steps.ts';

const LEGEND_SIZE = 1000;
const LONGEST_LABEL = 200;

export interface LabelCount {
  label: string;
  count: number;
}

/** A long label is cut. It ends in a digest of the whole, so that labels which differ still do. */
function shorten(label: string): string {
  if (label.length <= LONGEST_LABEL) return label;
  const start = label.slice(0, LONGEST_LABEL).replace(/\p{Cs}$/u, '');
  return `${start}… ${createHash('sha256').update(label).digest('hex').slice(0, 8)}`;
}

/** Gives each label a number, and counts its uses. */
export class Labels {
  /** As tiles and the legend show them. */
  readonly names: string[] = [];
  private readonly counts: number[] = [];
  private readonly codes = new Map<string, number>();

  add(label: string | null): number {
    if (label === null) return NO_LABEL;
    let code = this.codes.get(label);
    if (code === undefined) {
      code = this.names.push(shorten(label)) - 1;
      this.codes.set(label, code);
      this.counts.push(0);
    }
    this.counts[code]++;
    return code;
  }

  /** Commonest first, and then in order of appearance. */
  *legend(): Steps<LabelCount[]> {
    const { names, counts } = this;
    const rarerFirst = (a: number, b: number) => counts[a] - counts[b] || b - a;
    const kept = new TinyQueue<number>([], rarerFirst);
    for (let code = 0; code < names.length; code++) {
      if (kept.length < LEGEND_SIZE || rarerFirst(code, kept.peek() as number) > 0) kept.push(code);
      if (kept.length > LEGEND_SIZE) kept.pop();
      yield;
    }
    const codes = Array.from({ length: kept.length }, () => kept.pop() as number).reverse();
    return codes.map((code) => ({ label: names[code], count: counts[code] }));
  }
}
