// The time by which items expire. Replicas correct it by their database, so that a machine whose own clock is wrong
// neither hides nor deletes an item early.
let offset = 0;

/** Milliseconds since 1970. */
export const currentTime = () => Date.now() + offset;

export const isLive = ({ expires }: { expires?: number }) => expires === undefined || expires > currentTime();

/** The true time is between these two. Moves the clock by as little as puts it there. */
export function correctTime(earliest: number, latest: number): void {
  offset = Math.min(Math.max(offset, Math.floor(earliest) - Date.now()), Math.ceil(latest) - Date.now());
}
