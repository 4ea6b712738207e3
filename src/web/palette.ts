// Only a few colors can be told apart, so many labels share them as countries do in an atlas: never with a neighbor.
import type { Adjacency } from './adjacency.ts';

/** Okabe and Ito's colors for color-blind readers, the most distinct first. Indigo stands in for their black. */
const LIGHT = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#40288c', '#d9c81e'];
const DARK = ['#2b8ad6', '#e69f00', '#14b085', '#d683b1', '#8fd3fa', '#e2621b', '#f0eaff', '#f0e442'];
export const GRAY = '#939ba5';
/** Each colored label is a case in the map's style. */
const MOST_COLORED = 300;

export class Palette {
  /** The labels that have a color now, and which. */
  private slots = new Map<string, number>();
  isDark = false;

  get labels(): string[] {
    return [...this.slots.keys()];
  }

  colorOf(label: string | null | undefined): string {
    const slot = this.slots.get(label as string);
    return slot === undefined ? GRAY : (this.isDark ? DARK : LIGHT)[slot];
  }

  /**
   * Labels share a color only if there are too many for one each, and then neither two that are adjacent nor two that
   * vote. One that has no color left is gray. Both lists have the most important first. True on any change.
   */
  assign(voting: string[], visible: string[], adjacency: Adjacency): boolean {
    const wanted = [...new Set([...voting, ...visible])].slice(0, MOST_COLORED);
    const rivalsOf = (label: string) =>
      wanted.length <= LIGHT.length
        ? wanted
        : [...(adjacency.get(label) ?? []), ...(voting.includes(label) ? voting : [])];
    const before = this.slots;
    const slots = new Map<string, number>();
    const slotOf = (label: string) => slots.get(label) ?? before.get(label);
    for (const label of wanted) {
      const rivals = rivalsOf(label);
      const free = [...LIGHT.keys()].filter((slot) => !rivals.some((rival) => slots.get(rival) === slot));
      let slot = free.find((slot) => slot === before.get(label));
      if (slot === undefined) {
        // Best is a color that no rival must give up, then one that is rare nearby, then one that is rare.
        const rings = [rivals, rivals.flatMap(rivalsOf), wanted];
        const uses = (ring: string[], slot: number) => ring.filter((other) => slotOf(other) === slot).length;
        [slot] = free.sort((a, b) => rings.reduce((order, ring) => order || uses(ring, a) - uses(ring, b), 0));
      }
      if (slot !== undefined) slots.set(label, slot);
    }
    // Labels out of view keep their colors for when they return.
    const absent = [...before].filter(([label]) => !wanted.includes(label));
    this.slots = new Map([...slots, ...absent].slice(0, MOST_COLORED));
    return wanted.some((label) => slots.get(label) !== before.get(label));
  }

  clear(): void {
    this.slots.clear();
  }
}
