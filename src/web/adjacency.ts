// Which labels lie next to which on the screen: each spot spreads over the cells nearest to it, until it meets another.

/** `x` and `y` are shares of the viewport's width and height. */
export interface Spot {
  label: string;
  x: number;
  y: number;
}

export type Adjacency = Map<string, Set<string>>;

/** Cells along each side, which makes one about as large as a dot. */
const SIDE = 160;

export function adjacencyOf(spots: Spot[]): Adjacency {
  const adjacency: Adjacency = new Map(spots.map(({ label }) => [label, new Set()]));
  const owners = new Array<string | undefined>(SIDE * SIDE);
  const queue: number[] = [];
  function claim(column: number, row: number, label: string): void {
    if (Math.min(column, row) < 0 || Math.max(column, row) >= SIDE) return;
    const at = row * SIDE + column;
    const owner = owners[at];
    if (owner === undefined) {
      owners[at] = label;
      queue.push(at);
    } else if (owner !== label) {
      adjacency.get(label)?.add(owner);
      adjacency.get(owner)?.add(label);
    }
  }
  // A dot on the rim can have its center outside.
  const cellOf = (share: number) => Math.max(0, Math.min(SIDE - 1, Math.floor(share * SIDE)));
  for (const { label, x, y } of spots) claim(cellOf(x), cellOf(y), label);
  for (const at of queue) {
    const [column, row, label] = [at % SIDE, Math.floor(at / SIDE), owners[at] as string];
    for (const step of [-1, 1]) {
      claim(column + step, row, label);
      claim(column, row + step, label);
    }
  }
  return adjacency;
}
