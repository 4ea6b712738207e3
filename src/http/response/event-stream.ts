// Server-sent events. The next batch is asked for only when the socket has taken the last, so a slow reader has no backlog.
import type { Request, Response } from 'express';
import type { Bytes } from '../../core/bytes.ts';
import { formatCount } from '../../core/counts.ts';
import { LONGEST_TIMER_MS } from '../../core/scheduler.ts';
import type { Steps } from '../../core/steps.ts';
import { onEnd } from '../on-end.ts';
import { HttpError, problemText, statusOf } from '../problems.ts';
import type { Call } from '../route.ts';
import { usageOf } from '../usage.ts';
import { sendPart } from './reply.ts';

export const EVENT_STREAM_TYPE = 'text/event-stream';

/** In milliseconds. Proxies commonly close a connection after 30 or 60 s of silence. */
const TIMES = { heartbeat: 15_000, stall: 60_000, reconnect: 1000 };

/** One reason for all, since making an error for each is most of the cost of ending a stream. */
const ENDED = new DOMException('The stream has ended.', 'AbortError');

const HEADERS = new Map([
  ['Content-Type', EVENT_STREAM_TYPE],
  // Compression middleware leaves a `no-transform` answer alone, and nginx obeys the next header.
  ['Cache-Control', 'no-store, no-transform'],
  ['X-Accel-Buffering', 'no'],
  ['Connection', 'close'],
]);

/** No member may hold a line break, and JSON has none. */
export interface ServerEvent {
  event?: string;
  id?: string;
  /** Or what writes it, and returns the steps that remain of a long one. Without it, the client only notes the id. */
  data?: string | ((bytes: Bytes) => Steps | undefined);
}

/** It must end, or throw, soon after the signal aborts. Its first batch opens the stream, and may be empty. */
export type EventBatches = (signal: AbortSignal) => AsyncIterable<ServerEvent[]>;

let openStreams = 0;

/** In this process. */
export const countStreams = () => openStreams;

export const wantsStream = (request: Request): boolean =>
  request.headers.accept?.toLowerCase().includes(EVENT_STREAM_TYPE) === true &&
  request.accepts(EVENT_STREAM_TYPE, 'application/geo+json', 'application/json') === EVENT_STREAM_TYPE;

function* writeEvents(events: ServerEvent[], bytes: Bytes): Steps {
  for (const { event, id, data } of events) {
    if (event !== undefined) bytes.text(`event: ${event}\n`);
    if (id !== undefined) bytes.text(`id: ${id}\n`);
    if (data === undefined) {
      bytes.ascii('\n');
      continue;
    }
    bytes.ascii('data: ');
    if (typeof data === 'string') bytes.text(data);
    else yield* data(bytes) ?? [];
    bytes.ascii('\n\n');
    yield;
  }
}

const ends = new WeakMap<AbortSignal, Set<() => void>>();

/** What to call when a signal aborts. Its own list of listeners is searched at each change, which is slow for thousands. */
function endsAt(stop: AbortSignal): Set<() => void> {
  const known = ends.get(stop);
  if (known) return known;
  const own = new Set<() => void>();
  ends.set(stop, own);
  stop.addEventListener('abort', () => {
    for (const end of own) end();
  });
  return own;
}

/** Counts the stream, and gives the signal for its end: the client has left or expired, or the service is stopping. */
function admit(call: Call): AbortSignal {
  const { limits, catalog, request, caller } = call;
  const usage = usageOf(limits);
  if (usage.streams >= limits.streams) {
    const cause = `The server keeps ${formatCount(limits.streams)} streams open at once`;
    throw new HttpError(503, `${cause}. Close one, or try again soon.${limits.advice}`);
  }
  const controller = new AbortController();
  const end = () => controller.abort(ENDED);
  const stops: AbortSignal[] = [catalog.closing].concat(request.app.locals.nearmostStopping ?? []);
  if (stops.some(({ aborted }) => aborted)) throw new HttpError(503, 'The service is stopping.');
  for (const stop of stops) endsAt(stop).add(end);
  // A stream that is ended early, by the longest timer, reconnects.
  const expiry =
    caller.expires === undefined
      ? undefined
      : setTimeout(end, Math.min(caller.expires - Date.now(), LONGEST_TIMER_MS)).unref();
  usage.streams++;
  openStreams++;
  onEnd(call, () => {
    clearTimeout(expiry);
    usage.streams--;
    openStreams--;
    for (const stop of stops) endsAt(stop).delete(end);
    end();
  });
  return controller.signal;
}

function open(response: Response): void {
  response.locals.isStream = true;
  response.setHeaders(HEADERS).write(`retry: ${TIMES.reconnect}\n\n`);
  // An app of one's own may have no timeout, and would keep a client that never reads for ever.
  if (!response.socket?.timeout) response.socket?.setTimeout(TIMES.stall);
}

/**
 * Answers with a stream, and resolves when it is over. An error before the first batch is an ordinary problem, and a later
 * one is the last event, named `problem`.
 */
export async function streamEvents(call: Call, source: EventBatches): Promise<undefined> {
  const { request, response } = call;
  const signal = admit(call);
  const batches = source(signal)[Symbol.asyncIterator]();
  let heartbeat: NodeJS.Timeout | undefined;
  let isSending = false;
  // A client that is behind is not waited for. It drops the event that was cut short.
  signal.addEventListener('abort', () => isSending && response.destroy());
  const beat = () => isSending || response.write(':\n\n');

  // In a loop's variable, a batch would stay in memory until the next, with the tables that it is written from.
  async function sendNext(): Promise<boolean> {
    const { done, value } = await batches.next();
    if (done || signal.aborted) return false;
    if (heartbeat === undefined) open(response);
    heartbeat ??= setInterval(beat, TIMES.heartbeat).unref();
    if (request.method === 'HEAD') return false;
    isSending = true;
    await sendPart(response, (bytes) => writeEvents(value, bytes));
    isSending = false;
    return !signal.aborted;
  }

  try {
    while (await sendNext());
  } catch (error) {
    if (isSending || (!signal.aborted && !response.headersSent)) throw error;
    response.locals.error = error;
    if (statusOf(error) === 500 && !signal.aborted) response.statusCode = 500;
    if (!signal.aborted) response.write(`event: problem\ndata: ${problemText(error as Error)}\n\n`);
  } finally {
    clearInterval(heartbeat);
    await batches.return?.();
  }
  if (!response.headersSent && signal.aborted) throw new HttpError(503, 'The service is stopping.');
  if (!response.headersSent) response.setHeaders(HEADERS);
  response.end();
}
