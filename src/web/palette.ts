// Only a few colors can be told apart, so they go to the labels that matter now, and the rest are gray.

/** Okabe and Ito's colors for color-blind readers, the most distinct first. Indigo stands in for their black. */
const LIGHT = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#40288c', '#d9c81e'];
const DARK = ['#2b8ad6', '#e69f00', '#14b085', '#d683b1', '#8fd3fa', '#e2621b', '#f0eaff', '#f0e442'];
export const GRAY = '#939ba5';

export class Palette {
  /** The labels that have a color now, and which. No two have the same. */
  private slots = new Map<string, number>();
  /** The color that each label had last, which it gets again if that is free. */
  private readonly former = new Map<string, number>();
  isDark = false;

  get labels(): string[] {
    return [...this.slots.keys()];
  }

  colorOf(label: string | null | undefined): string {
    const slot = this.slots.get(label as string);
    return slot === undefined ? GRAY : (this.isDark ? DARK : LIGHT)[slot];
  }

  /** `wanted` has the most important first. A label keeps its color for as long as it has one. True on any change. */
  assign(wanted: string[]): boolean {
    // Labels that are no longer wanted give up their colors only when others need them.
    const chosen = [...new Set([...wanted, ...this.labels])].slice(0, LIGHT.length);
    const newcomers = chosen.filter((label) => !this.slots.has(label));
    this.slots = new Map([...this.slots].filter(([label]) => chosen.includes(label)));
    for (const label of newcomers) {
      const taken = [...this.slots.values()];
      const free = [...LIGHT.keys()].filter((slot) => !taken.includes(slot));
      const slot = free.find((slot) => slot === this.former.get(label)) ?? free[0];
      this.slots.set(label, slot);
      this.former.set(label, slot);
    }
    return newcomers.length > 0;
  }

  clear(): void {
    this.slots.clear();
    this.former.clear();
  }
}
