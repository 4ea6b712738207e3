// A page of `nearest` or `items`, answered once or watched.
import { createHash } from 'node:crypto';
import { GrantedCatalog } from '../../catalog/grants/granted-catalog.ts';
import { Bytes } from '../../core/bytes.ts';
import { formatCount } from '../../core/counts.ts';
import type { Steps } from '../../core/steps.ts';
import type { Edit } from '../../live/watches/edits.ts';
import type { WatchedAnswer } from '../../live/watches/watch.ts';
import { HttpError } from '../problems.ts';
import { type Call, runFor } from '../route.ts';
import { usageOf } from '../usage.ts';
import { type ServerEvent, streamEvents, wantsStream } from './event-stream.ts';
import type { Reply, Writing } from './reply.ts';

export const WATCH_EVENTS =
  'A watch. `snapshot` is the FeatureCollection. Then `enter` and `update` each have a Feature, with its place in the list as ' +
  'the id of the event, and `exit` has `{ id }`. `problem` ends it.';

export interface Page {
  /** The FeatureCollection. */
  body: Writing;
  /** What only a watch needs. */
  parts(): Omit<WatchedAnswer, 'digest'> & {
    /** Writes one Feature, just as `body` does. It returns the steps that remain of a long one. */
    writeFeature(at: number, bytes: Bytes): Steps | undefined;
  };
}

type Read = ReturnType<Page['parts']> & WatchedAnswer & Pick<Page, 'body'>;

/** Each digest takes out what it wrote before it lets another run. */
const scratch = new Bytes();

function* digestOf(write: (bytes: Bytes) => Steps | undefined): Steps<string> {
  const hash = createHash('sha1');
  let rest: Steps | undefined;
  for (;;) {
    scratch.length = 0;
    rest ??= write(scratch);
    const isDone = rest === undefined || rest.next().done;
    hash.update(scratch.buffer.subarray(0, scratch.length));
    if (isDone) return hash.digest('base64');
    yield;
  }
}

function* readPage({ catalog, params }: Call, reading: Steps<Page>): Steps<Read> {
  if (catalog instanceof GrantedCatalog) yield* catalog.prepare(params.name) ?? [];
  const page = yield* reading;
  const parts = page.parts();
  const digest = (at: number) => digestOf((bytes) => parts.writeFeature(at, bytes));
  return Object.assign(parts, { body: page.body, digest });
}

/** An event's id is the Feature's place in the list, so that its data can be just what the plain request gives. */
function eventsOf({ body, writeFeature }: Read, edits?: Edit[]): ServerEvent[] {
  if (edits === undefined) return [{ event: 'snapshot', data: body }];
  return edits.map((edit) =>
    edit.type === 'exit'
      ? { event: 'exit', data: JSON.stringify({ id: edit.id }) }
      : { event: edit.type, id: `${edit.index}`, data: (bytes) => writeFeature(edit.at, bytes) },
  );
}

function countWatched({ limits }: Call, change: number): void {
  const usage = usageOf(limits);
  if (change > 0 && usage.watched + change > limits.watched) {
    const cause = `The open watches may hold ${formatCount(limits.watched)} items in all`;
    throw new HttpError(503, `${cause}. Watch fewer, or try again soon.${limits.advice}`);
  }
  usage.watched += change;
}

/** `find` gives the page as it is at that moment. With `isChange`, its `body` will not be sent. */
export async function sendPage<Own extends Call>(
  call: Own,
  find: (call: Own, isChange?: boolean) => Steps<Page>,
): Promise<Reply | undefined> {
  if (!wantsStream(call.request)) return { body: (await runFor(call, find(call))).body };
  return streamEvents(call, (signal) =>
    call.catalog.watches.open(call.params.name, {
      read: (isChange) => readPage(call, find(call, isChange)),
      present: eventsOf,
      resize: (change) => countWatched(call, change),
      signal,
    }),
  );
}
