// The vote over a rectangle, sampled ever finer. Each pass halves the cells, and the last ones ask only near edges.
import type { Spot } from './adjacency.ts';
import type { Vote } from './answers.ts';

export type Cell = Pick<Vote, 'label' | 'confidence'>;

/** Cells run row by row from the top left. */
export interface Grid {
  columns: number;
  rows: number;
  cells: Cell[];
}

/** Gives the vote at each point, whose x and y are shares of the rectangle's width and height. */
export type Sampler = (points: [x: number, y: number][]) => Promise<Cell[]>;

const FIRST_CELLS = 800;
/** These passes ask about every cell, so that small regions are found. */
const FULL_PASSES = 3;
const PASSES = 5;
/** A smaller step in confidence is no visible edge. */
const VISIBLE_STEP = 0.08;

function isOnEdge({ columns, rows, cells }: Grid, column: number, row: number): boolean {
  const { label, confidence } = cells[row * columns + column];
  for (let y = Math.max(0, row - 1); y <= Math.min(rows - 1, row + 1); y++) {
    for (let x = Math.max(0, column - 1); x <= Math.min(columns - 1, column + 1); x++) {
      const other = cells[y * columns + x];
      if (other.label !== label || Math.abs(other.confidence - confidence) > VISIBLE_STEP) return true;
    }
  }
  return false;
}

/** `aspect` is width over height. It stops before a pass that would ask about more than `mostPoints`. */
export async function* refine(aspect: number, mostPoints: number, sample: Sampler): AsyncGenerator<Grid> {
  let columns = Math.ceil(Math.sqrt(FIRST_CELLS * aspect));
  let rows = Math.ceil(FIRST_CELLS / columns);
  let coarse: Grid | undefined;
  for (let pass = 0; pass < PASSES; pass++, columns *= 2, rows *= 2) {
    const cells = new Array<Cell>(columns * rows);
    const open: number[] = [];
    for (let at = 0; at < cells.length; at++) {
      const [x, y] = [(at % columns) >> 1, Math.floor(at / columns) >> 1];
      if (!coarse || pass < FULL_PASSES || isOnEdge(coarse, x, y)) open.push(at);
      else cells[at] = coarse.cells[y * coarse.columns + x];
    }
    if (coarse && (open.length === 0 || open.length > mostPoints)) return;
    const votes = await sample(
      open.map((at) => [((at % columns) + 0.5) / columns, (Math.floor(at / columns) + 0.5) / rows]),
    );
    for (const [n, at] of open.entries()) cells[at] = votes[n];
    coarse = { columns, rows, cells };
    yield coarse;
  }
}

export interface Area {
  label: string;
  share: number;
  /** A sure spot near its middle, as shares of the width and height. */
  x: number;
  y: number;
}

/** There a name would be cut off, or lie under a control. */
const isNearRim = ({ x, y }: { x: number; y: number }) => Math.abs(x - 0.5) > 0.45 || Math.abs(y - 0.5) > 0.4;

/** The middle of each cell that has a winner. */
export const spotsOf = ({ columns, rows, cells }: Grid): (Spot & Cell)[] =>
  cells.flatMap(({ label, confidence }, at) =>
    label === null
      ? []
      : { label, confidence, x: ((at % columns) + 0.5) / columns, y: (Math.floor(at / columns) + 0.5) / rows },
  );

/** The largest first. */
export function areasOf(grid: Grid): Area[] {
  const spots = new Map<string, (Spot & Cell)[]>();
  for (const spot of spotsOf(grid)) {
    if (!spots.has(spot.label)) spots.set(spot.label, []);
    spots.get(spot.label)?.push(spot);
  }
  const areas = Array.from(spots, ([label, all]) => {
    const [x, y] = (['x', 'y'] as const).map((axis) => all.reduce((sum, spot) => sum + spot[axis], 0) / all.length);
    const cost = (spot: (typeof all)[0]) =>
      Math.hypot(spot.x - x, spot.y - y) - spot.confidence + (isNearRim(spot) ? 1 : 0);
    const best = all.reduce((a, b) => (cost(b) < cost(a) ? b : a));
    return { label, share: all.length / grid.cells.length, x: best.x, y: best.y };
  });
  return areas.sort((a, b) => b.share - a.share);
}
