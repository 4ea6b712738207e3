/** Sums of weights that differ by no more than rounding are a tie. */
export const ALMOST = 1 - 1e-12;

/** The code of a row that has no label, and the winner of a vote that nobody took part in. */
export const NO_LABEL = -1;

/**
 * Counts one vote after another, over labels that are coded 0, 1, 2, … Voters come nearest first, and the result can be
 * read after each, so one pass scores every k. A tie goes to the label that appeared first: it has the nearest member.
 */
export class Ballot {
  winner = NO_LABEL;
  private total = 0;
  private candidates = 0;
  /** Where each code stands among the candidates, or -1. */
  private readonly slots: Int32Array;
  /** The candidates, in order of appearance, and their weights. */
  private readonly codes: Int32Array;
  private readonly sums: Float64Array;

  constructor(labelCount: number) {
    this.slots = new Int32Array(labelCount).fill(-1);
    this.codes = new Int32Array(labelCount);
    this.sums = new Float64Array(labelCount);
  }

  clear(): void {
    for (let slot = 0; slot < this.candidates; slot++) this.slots[this.codes[slot]] = -1;
    this.candidates = 0;
    this.total = 0;
    this.winner = NO_LABEL;
  }

  add(code: number, weight: number): void {
    const { slots, sums, winner } = this;
    let slot = slots[code];
    if (slot < 0) {
      slot = this.candidates++;
      slots[code] = slot;
      this.codes[slot] = code;
      sums[slot] = 0;
    }
    sums[slot] += weight;
    this.total += weight;
    if (code === winner || weight === 0) return;
    const lead = winner === NO_LABEL ? 0 : sums[slots[winner]];
    if (sums[slot] * ALMOST > lead || (sums[slot] >= lead * ALMOST && slot < slots[winner])) this.winner = code;
  }

  /** The winner's share of the weight. */
  get confidence(): number {
    return this.winner === NO_LABEL ? 0 : this.sums[this.slots[this.winner]] / this.total;
  }

  get isTie(): boolean {
    if (this.winner === NO_LABEL) return false;
    const leader = this.slots[this.winner];
    for (let slot = 0; slot < this.candidates; slot++) {
      if (slot !== leader && this.sums[slot] >= this.sums[leader] * ALMOST) return true;
    }
    return false;
  }

  /** Every label that has some weight: the winner, then the others by falling share. */
  shares(): { code: number; share: number }[] {
    const shares = [];
    for (let slot = 0; slot < this.candidates; slot++) {
      if (this.sums[slot] > 0) shares.push({ code: this.codes[slot], share: this.sums[slot] / this.total });
    }
    return shares.sort((a, b) => +(b.code === this.winner) - +(a.code === this.winner) || b.share - a.share);
  }
}
