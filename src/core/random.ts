/** Numbers in [0, 1) that are the same on every run: a counter through MurmurHash3's finalizer. */
export function seeded(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Some of the numbers in `0..size`, rising: one from each of `count` equal runs, or all if they are fewer. */
export function sample(size: number, count: number, random: () => number): Int32Array {
  const length = Math.min(size, count);
  const startOf = (run: number) => Math.floor((run * size) / length);
  return Int32Array.from(
    { length },
    (_, run) => startOf(run) + Math.floor(random() * (startOf(run + 1) - startOf(run))),
  );
}
