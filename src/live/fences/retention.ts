// Which events go: those past their time and then, while all fences together keep too much, the oldest of the largest.
import type { Planner } from '../../collection/planner.ts';
import { currentTime } from '../../collection/time.ts';
import { bytesOf } from './event-log.ts';
import { EVENTS, type Fence, recordOf } from './fence.ts';
import { FENCE_LIMITS } from './limits.ts';

/** Events go this much later than they might, so that a busy fence does not need a commit for it every second. */
const GRACE_MS = 60_000;
const MOST_PAGES_AT_ONCE = 20_000;

const oldestKept = () => currentTime() - FENCE_LIMITS.keptHours * 3_600_000;
const keptBytes = (fences: Fence[]) => fences.reduce((sum, { log }) => sum + log.bytes, 0);

export function isDropDue(fences: Fence[]): boolean {
  const time = oldestKept() - GRACE_MS;
  return keptBytes(fences) > FENCE_LIMITS.keptBytes || fences.some(({ log }) => log.pages[0]?.time < time);
}

export function planDrops(planner: Planner, fences: Fence[]): void {
  const time = oldestKept();
  const cuts = fences.map((fence) => ({ fence, pages: 0, bytes: fence.log.bytes }));
  let total = keptBytes(fences);
  let room = MOST_PAGES_AT_ONCE;
  const cutPage = (cut: (typeof cuts)[0]) => {
    const bytes = bytesOf(cut.fence.log.pages[cut.pages++]);
    cut.bytes -= bytes;
    total -= bytes;
    room--;
  };
  for (const cut of cuts) while (room > 0 && cut.fence.log.pages[cut.pages]?.time < time) cutPage(cut);
  while (room > 0 && total > FENCE_LIMITS.keptBytes) cutPage(cuts.reduce((a, b) => (b.bytes > a.bytes ? b : a)));

  for (const { fence, pages } of cuts.filter(({ pages }) => pages > 0)) {
    const { key: collection, log, ranks } = fence;
    const gone = log.pages.slice(0, pages);
    const seq = gone[pages - 1].first + gone[pages - 1].count - 1;
    planner.changes.push(
      { type: 'remove', collection, items: gone.map(({ first, rank }) => ({ id: EVENTS + first, rank })) },
      { type: 'put', collection, items: [recordOf('dropped', ranks.get('dropped') ?? ++planner.clock, { seq })] },
    );
  }
}
