// A Map keeps the order in which its keys were added, which makes it a cache with the least recently used first.

/** Holds the value as the most recently used, and drops the least recently used beyond `most`. */
export function touch<Key, Value>(cache: Map<Key, Value>, key: Key, value: Value, most: number): Value {
  cache.delete(key);
  cache.set(key, value);
  if (cache.size > most) cache.delete(cache.keys().next().value as Key);
  return value;
}

/**
 * A cache for many keys that are asked for at every request. It keeps two generations, and drops the older when the newer
 * has half of `capacity`, so a hit is one look-up. What is asked for in the older moves to the newer.
 */
export class BoundedCache<Key, Value> {
  private newer = new Map<Key, { value: Value; weight: number }>();
  private older = new Map<Key, { value: Value; weight: number }>();
  private weight = 0;

  constructor(private readonly capacity: number) {}

  get(key: Key): Value | undefined {
    const entry = this.newer.get(key);
    if (entry) return entry.value;
    const old = this.older.get(key);
    return old && this.set(key, old.value, old.weight);
  }

  set(key: Key, value: Value, weight = 1): Value {
    this.weight += weight - (this.newer.get(key)?.weight ?? 0);
    this.older.delete(key);
    this.newer.set(key, { value, weight });
    if (this.weight < this.capacity / 2) return value;
    this.older = this.newer;
    this.newer = new Map();
    this.weight = 0;
    return value;
  }
}
