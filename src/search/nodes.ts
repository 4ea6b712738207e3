// The shape of a binary tree over points that were reordered so that every node owns one run of them.
//
//   links   [ child, start, end ] a node. A node's two children are `child` and `child + 1`; node 0 is the root.
//   bounds  `width` numbers a node, which enclose its points: a box or a ball.

export const LINK = 3;
/** In place of a child: the node's points are scanned. */
export const LEAF = 0;
/** In place of a child: the node's points are all equal and their rows rise, so only the first few matter. */
export const STACK = -1;

export type Nodes = {
  links: Int32Array;
  bounds: Float64Array;
  depth: number;
};

/** Collects nodes while a tree is built. Adding children may replace `links` and `bounds`. */
export class NodeList {
  links: Int32Array;
  bounds: Float64Array;
  depth = 0;
  private count = 1;

  constructor(
    points: number,
    leafSize: number,
    private readonly width: number,
  ) {
    const capacity = 3 + Math.ceil((4 * points) / leafSize);
    this.links = new Int32Array(capacity * LINK);
    this.bounds = new Float64Array(capacity * width);
    this.links[2] = points;
  }

  /** Divides a node's points at `middle`, and returns its first child. */
  divide(node: number, middle: number, depth: number): number {
    const child = this.count;
    this.count += 2;
    if (this.count * LINK > this.links.length) this.grow();
    const { links } = this;
    links[node * LINK] = child;
    links[child * LINK + 1] = links[node * LINK + 1];
    links[child * LINK + 2] = middle;
    links[child * LINK + 4] = middle;
    links[child * LINK + 5] = links[node * LINK + 2];
    if (depth >= this.depth) this.depth = depth + 1;
    return child;
  }

  finish(): Nodes {
    const { links, bounds, count, width, depth } = this;
    return { links: links.slice(0, count * LINK), bounds: bounds.slice(0, count * width), depth };
  }

  private grow(): void {
    const { links, bounds } = this;
    this.links = new Int32Array(2 * links.length);
    this.bounds = new Float64Array(2 * bounds.length);
    this.links.set(links);
    this.bounds.set(bounds);
  }
}

/** The rows 0, 1, … count - 1. */
export function allRows(count: number): Int32Array {
  const rows = new Int32Array(count);
  for (let row = 0; row < count; row++) rows[row] = row;
  return rows;
}

/** Sorts distinct rows below `size`. Where they are many, marking each in a bitmap beats comparing them. */
export function sortRows(rows: number[], size: number): void {
  if (rows.length < size / 1024) {
    const sorted = new Int32Array(rows).sort();
    for (let i = 0; i < sorted.length; i++) rows[i] = sorted[i];
    return;
  }
  const words = new Int32Array(Math.ceil(size / 32));
  for (let i = 0; i < rows.length; i++) words[rows[i] >> 5] |= 1 << rows[i];
  for (let word = 0, count = 0; word < words.length; word++) {
    for (let bits = words[word]; bits !== 0; bits &= bits - 1)
      rows[count++] = 32 * word + 31 - Math.clz32(bits & -bits);
  }
}
