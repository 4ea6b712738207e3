// The arrays that the running search works in.
//
// V8 checks a typed array and loads its address and length in every iteration of a loop, unless it can prove which
// array it is. It can for a field of a module's constant that has never been assigned. So every search uses the same
// arrays, which are roomy enough that they are seldom replaced. Replacing them is always right, and only loses that proof.

/** Pages that no search reaches are never touched, and take no memory. */
const ROOMY = 65_536;
const SMALL = 256;

class Scratch {
  keys: Float64Array;
  /** Where each candidate stands in the index's own order. */
  positions: Int32Array;
  /** The answer, once the search has finished. */
  rows: Int32Array;
  distances: Float64Array;
  /** A tree's nodes still to visit, and the least key that each could hold. */
  pendingNodes = new Int32Array(SMALL);
  pendingKeys = new Float64Array(SMALL);

  constructor(capacity: number) {
    this.keys = new Float64Array(capacity);
    this.positions = new Int32Array(capacity);
    this.rows = new Int32Array(capacity);
    this.distances = new Float64Array(capacity);
  }
}

const current = new Scratch(ROOMY);
/** Copy this to a constant of your own module: V8 reads an import from memory at each use. */
export const scratch: Readonly<Scratch> = current;

const usual = { ...current };
/** The arrays of the searches that wait for one which their filter or visitor started. */
const suspended: Scratch[] = [];
const spares: Scratch[] = [];
let running = 0;

/** Starts a search. If another is running, its arrays are set aside until `release`. */
export function acquire(): void {
  if (running++ === 0) return;
  suspended.push({ ...current });
  Object.assign(current, spares.pop() ?? new Scratch(SMALL));
}

/** Ends a search, however it went, and lets go of arrays that grew large. */
export function release(): void {
  running--;
  if (running > 0 && current.keys.length <= ROOMY) spares.push({ ...current });
  if (running > 0 || current.keys !== usual.keys) Object.assign(current, suspended.pop() ?? usual);
}

/** Makes room for this many candidates, and keeps those that are there. */
export function growList(capacity: number): void {
  const { keys, positions, pendingNodes, pendingKeys } = current;
  Object.assign(current, new Scratch(capacity), { pendingNodes, pendingKeys });
  current.keys.set(keys);
  current.positions.set(positions);
}

export function growPending(capacity: number): void {
  current.pendingNodes = new Int32Array(capacity);
  current.pendingKeys = new Float64Array(capacity);
}
