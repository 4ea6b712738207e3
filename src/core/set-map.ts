/** A set of values under each key. A key goes with its last value. */
export class SetMap<Key, Value> extends Map<Key, Set<Value>> {
  add(key: Key, value: Value): void {
    if (!this.get(key)?.add(value)) this.set(key, new Set([value]));
  }

  remove(key: Key, value: Value): void {
    const values = this.get(key);
    if (values?.delete(value) && values.size === 0) this.delete(key);
  }
}
