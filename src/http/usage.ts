import type { IncomingMessage } from 'node:http';
import type { CallerLimits } from './limits.ts';

/** What callers with the same limits have under way. It is counted for the process, whose memory all routers share. */
interface Usage {
  heldBytes: number;
  batches: number;
  streams: number;
  watched: number;
  uploads: Set<IncomingMessage>;
}

const usages = new Map<CallerLimits, Usage>();

export function usageOf(limits: CallerLimits): Usage {
  if (!usages.has(limits)) usages.set(limits, { heldBytes: 0, batches: 0, streams: 0, watched: 0, uploads: new Set() });
  return usages.get(limits) as Usage;
}
