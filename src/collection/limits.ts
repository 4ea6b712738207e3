/** What a collection holds at most. Both stores can keep anything within these. */
export const LIMITS = {
  collections: 10_000,
  items: 100_000_000,
  idBytes: 512,
  /** Levels of objects and lists inside an item's properties. */
  propertyDepth: 32,
  /** An item's properties as JSON, in UTF-16 units. */
  propertyLength: 1_048_576,
  /** In one item's geometry. */
  vertices: 5_000_000,
  /** A commit takes no further write once it has this many items, so that applying it stays brief. */
  commitItems: 4096,
  /** Items that may wait for the disk before a write is refused. A file counts as at most `queuedPerWrite` of them. */
  queuedItems: 250_000,
  queuedPerWrite: 100_000,
  queuedWrites: 10_000,
  /** A hundred years, in seconds. */
  ttl: 3_155_760_000,
} as const;

/** For `uncertainty`. docs/limits.md states these. */
export const MODEL_LIMITS = {
  /** Questions whose models a collection keeps, for each kind of caller. */
  kept: 32,
  /** Neighbors of one answer. */
  voters: 1000,
} as const;
