/** What a filter holds at most. Together they bound the work of testing one item. */
export const FILTER_LIMITS = {
  /** In UTF-16 units: without its geometries, and with them. */
  length: 16_384,
  lengthWithGeometries: 4_194_304,
  geometries: 16,
  /** In all its geometries. */
  vertices: 100_000,
  /** Levels of parentheses and NOT. */
  depth: 32,
  conditions: 200,
  /** Values in one list. */
  list: 2000,
  /** Characters in a LIKE pattern. */
  pattern: 250,
  /** Patterns with a `_`, each of which reads a text character by character, and their characters in all. */
  slowPatterns: 10,
  slowCharacters: 500,
} as const;
