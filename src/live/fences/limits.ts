import { MEMORY_BYTES } from '../../core/memory.ts';

/** docs/limits.md states these. */
export const FENCE_LIMITS = {
  fences: 1000,
  perCollection: 100,
  /** Pairs of an item and a zone that it is in, for one fence. */
  inside: 1_000_000,
  /** Zones within `within + margin` of one item. */
  zonesInRange: 10_000,
  keptHours: 72,
  /** The kept events of all fences, as JSON. */
  keptBytes: Math.min(256 * 2 ** 20, MEMORY_BYTES / 8),
  /** Events in one answer. */
  pageSize: 10_000,
  pageBytes: 4 * 2 ** 20,
} as const;
