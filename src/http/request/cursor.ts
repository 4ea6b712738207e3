// A cursor says where a page ended and names nothing in memory, so it works after a restart and on any replica.
// Layout, in base64url: one byte of version, then little-endian doubles:
//   items:          rank
//   nearest:        rank, distance
//   nearest to id:  rank, distance, lat, lon (so that later pages keep their centre if the item moves)
import { InputError, show } from '../../core/errors.ts';

const VERSION = 1;

export function writeCursor(values: number[]): string {
  const bytes = Buffer.allocUnsafe(1 + 8 * values.length);
  bytes[0] = VERSION;
  for (let at = 0; at < values.length; at++) bytes.writeDoubleLE(values[at], 1 + 8 * at);
  return bytes.toString('base64url');
}

export function readCursor(text: string, count: number): number[] {
  const bytes = Buffer.from(text, 'base64url');
  if (bytes.length === 1 + 8 * count) {
    const values = Array.from({ length: count }, (_, at) => bytes.readDoubleLE(1 + 8 * at));
    const [rank, distance = 0] = values;
    const isSound = Number.isSafeInteger(rank) && rank >= 0 && distance >= 0 && values.every(Number.isFinite);
    if (isSound && writeCursor(values) === text) return values;
  }
  throw new InputError(
    `The cursor ${show(text)} is not from this kind of query. Follow a page's "next" link as it is.`,
  );
}
