/** What one request may ask for. docs/limits.md states these. */
export const REQUEST_LIMITS = {
  /** `k`, and the `limit` of a page of items. */
  pageSize: 10_000,
  batchPoints: 100_000,
  /** Points × k. */
  batchNeighbors: 1_000_000,
  writeItems: 100_000,
  /** Bodies are measured after they are decompressed. */
  bulkBytes: 32 * 2 ** 20,
  itemBytes: 4 * 2 ** 20,
  settingsBytes: 2 ** 16,
  /** Of all the large bodies that the process is parsing. */
  parsingBytes: 128 * 2 ** 20,
} as const;

/** What a file sent as a body may ask for. docs/limits.md states these. */
export const UPLOAD_LIMITS = {
  bytes: 256 * 2 ** 20,
  /** After gunzip, or unzipping a workbook. */
  unpackedBytes: 512 * 2 ** 20,
  collectionRows: 2_000_000,
  answerRows: 10_000_000,
  atOnce: 3,
  /** For the process that reads it. */
  heapMegabytes: 1536,
  seconds: 300,
} as const;
