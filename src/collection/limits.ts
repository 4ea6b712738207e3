/** What a collection holds at most. Both stores can keep anything within these. */
export const LIMITS = {
  collections: 10_000,
  /** A Map has at most 2^24 slots, and reuses those of deleted entries only while it is under half full. */
  items: 8_000_000,
  /** Nothing is deleted from a file's collection, so it may fill its Map. */
  fileRows: 16_000_000,
  idBytes: 512,
  /** Levels of objects and lists inside an item's properties. */
  propertyDepth: 32,
  /** An item's properties as JSON, in UTF-16 units. */
  propertyLength: 1_048_576,
  /** Items that may wait for the disk before a write is refused. A lone write is never refused for its size. */
  queuedItems: 250_000,
  queuedWrites: 10_000,
  /** A hundred years, in seconds. */
  ttl: 3_155_760_000,
} as const;
