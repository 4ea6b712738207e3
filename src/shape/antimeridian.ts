// What an edge means that is more than 180° wide. It is read as written, or else it *jumps*: it goes the short way,
// from one side of the map to the other.
type Path = readonly (readonly number[])[];

/** In degrees: the longest that a jump may be. */
const LONGEST_JUMP = 10;
/** In degrees: what rounding leaves between 180 and the number in a file. */
const ROUNDING = 1e-6;

const widthOf = (path: Path, edge: number) => Math.abs(path[edge + 1][0] - path[edge][0]);

/** Whether the next edge of any length, in this direction, runs along a meridian. */
function turnsAlongMeridian(path: Path, edge: number, step: 1 | -1): boolean {
  const edges = path.length - 1;
  for (let next = (edge + step + edges) % edges; next !== edge; next = (next + step + edges) % edges) {
    if (widthOf(path, next) > ROUNDING) return false;
    if (path[next][1] !== path[next + 1][1]) return true;
  }
  return false;
}

/** Shows each wide edge that is not read as written, and whether it is surely a jump. */
function forEachJump(path: Path, isRing: boolean, visit: (edge: number, isSure: boolean) => void): void {
  let hasDetail: boolean | undefined;
  for (let edge = 0, lon = path[0][0]; edge < path.length - 1; edge++) {
    const width = Math.abs(path[edge + 1][0] - lon);
    lon = path[edge + 1][0];
    if (width <= 180) continue;
    const isAtPole = Math.abs(path[edge][1] + path[edge + 1][1]) > 180 - ROUNDING;
    if (isAtPole) continue;
    const isSideOfBox = isRing && turnsAlongMeridian(path, edge, 1) && turnsAlongMeridian(path, edge, -1);
    const shortWay = Math.abs(360 - width);
    if (shortWay > ROUNDING) visit(edge, shortWay <= LONGEST_JUMP && !isSideOfBox);
    else if (!isSideOfBox) {
      // A full turn is a band round the globe, unless it only passes from one spelling of a meridian to the other.
      hasDetail ??= path.some((_, at) => at > 0 && widthOf(path, at - 1) > ROUNDING && widthOf(path, at - 1) < 90);
      if (hasDetail) visit(edge, true);
    }
  }
}

/** The first edge that could go either way round, or -1. */
export function ambiguousEdge(path: Path, isRing: boolean): number {
  let first = -1;
  forEachJump(path, isRing, (edge, isSure) => {
    if (!isSure && first < 0) first = edge;
  });
  return first;
}

/**
 * By position, how many times 360° must be added to its longitude for the path to have no jump. Undefined if it has none.
 * A ring whose last count is odd goes round a pole.
 */
export function turnsOf(path: Path, isRing: boolean): Int32Array | undefined {
  let turns: Int32Array | undefined;
  forEachJump(path, isRing, (edge) => {
    turns ??= new Int32Array(path.length);
    turns[edge + 1] = Math.sign(path[edge][0] - path[edge + 1][0]);
  });
  for (let at = 1; turns && at < turns.length; at++) turns[at] += turns[at - 1];
  return turns;
}

/** The latitude of the pole that a ring round the globe encloses: the nearer one. */
export const poleOf = (ring: Path) => (ring.reduce((sum, [, lat]) => sum + lat, 0) > 0 ? 90 : -90);
