// What a request may ask for. docs/limits.md states these.
import type { Allowance } from '../collection/learner.ts';
import { MEMORY_BYTES } from '../core/memory.ts';

const MIB = 2 ** 20;

const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(Math.floor(value), most));

export const REQUEST_LIMITS = {
  /** `k`, and the `limit` of a page of items. */
  pageSize: 10_000,
  /** Names in `properties`, and in each of `mean`, `sum`, `min` and `max`. */
  shownProperties: 256,
  summedProperties: 16,
  /** Neighbors of one point on the ellipsoid, where each takes several times as long, in a search that can't be paused. */
  geodesics: 20_000,
  writeItems: 100_000,
  /** Bodies are measured after they are decompressed. */
  bulkBytes: 32 * MIB,
  itemBytes: 32 * MIB,
  settingsBytes: 2 ** 16,
} as const;

/** The limits that depend on who asks. Each kind of caller has its own, so the public can't crowd out the key. */
export interface CallerLimits {
  /** A further cure for a refusal, as a sentence with a space before it. */
  advice: string;
  bodyBytes: number;
  /** Of all the JSON bodies that are arriving or being parsed. */
  heldBytes: number;
  batch: { points: number /** Points × k. */; neighbors: number; atOnce: number };
  /** Open at once: watches, and streams of fence events. */
  streams: number;
  /** Items in the answers of all open watches. */
  watched: number;
  /** The most neighbors of one point, values of `per`, and items that a summary has to visit one by one. */
  range: { neighbors: number; groups: number; summed: number };
  /** In all the shapes that one request asks about, and in all those that a batch gives back. */
  vertices: { asked: number; answered: number };
  /** What may be learned in a minute for new questions that have `uncertainty`, if there is a limit. */
  learning?: Allowance;
  upload: {
    bytes: number;
    /** After decompression, or unzipping a workbook. */
    unpackedBytes: number;
    rows: { collect: number; answer: number };
    atOnce: number;
    /** For the process that reads it. */
    heapMegabytes: number;
    seconds: number;
  };
}

/** V8 sizes the server's own heap at up to half of the memory, so the readers of uploads share a third. */
const UPLOAD_MEGABYTES = MEMORY_BYTES / MIB / 3;
const UPLOADS_AT_ONCE = clamp(UPLOAD_MEGABYTES / 1024, 1, 3);
const UPLOAD_HEAP = clamp(UPLOAD_MEGABYTES / UPLOADS_AT_ONCE, 64, 1536);

/** A watch keeps up to 500 bytes for each item, so these take at most a sixteenth of the memory. */
const WATCHED = clamp(MEMORY_BYTES / 16 / 500, 20_000, 1_000_000);

export const FULL_LIMITS: CallerLimits = {
  advice: '',
  bodyBytes: REQUEST_LIMITS.bulkBytes,
  heldBytes: clamp(MEMORY_BYTES / 16, REQUEST_LIMITS.bulkBytes, 128 * MIB),
  batch: { points: 100_000, neighbors: 1_000_000, atOnce: Infinity },
  streams: 10_000,
  watched: WATCHED,
  range: { neighbors: 100_000, groups: 100_000, summed: 20_000_000 },
  vertices: { asked: 1_000_000, answered: 100_000_000 },
  upload: {
    bytes: Math.floor(UPLOAD_HEAP / 6) * MIB,
    unpackedBytes: Math.floor(UPLOAD_HEAP / 3) * MIB,
    rows: { collect: 2_000_000, answer: 10_000_000 },
    atOnce: UPLOADS_AT_ONCE,
    heapMegabytes: UPLOAD_HEAP,
    seconds: 300,
  },
};

/** For those who have only what is public. The map page's batches fit. */
export const PUBLIC_LIMITS: CallerLimits = {
  advice: ' With the API key, the limit is higher.',
  bodyBytes: MIB,
  heldBytes: 16 * MIB,
  batch: { points: 10_000, neighbors: 100_000, atOnce: 32 },
  streams: 10_000,
  watched: Math.floor(WATCHED / 2),
  range: { neighbors: 10_000, groups: 1000, summed: 1_000_000 },
  vertices: { asked: 20_000, answered: 5_000_000 },
  learning: { models: 12, seconds: 15 },
  upload: {
    bytes: MIB,
    unpackedBytes: 8 * MIB,
    rows: { collect: 0, answer: 10_000 },
    atOnce: 1,
    heapMegabytes: clamp(MEMORY_BYTES / MIB / 16, 64, 128),
    seconds: 10,
  },
};

/** For tokens, and callers whom the app has given grants. The same numbers, counted apart from the public's. */
export const GRANTED_LIMITS: CallerLimits = { ...PUBLIC_LIMITS, learning: { models: 12, seconds: 15 } };
