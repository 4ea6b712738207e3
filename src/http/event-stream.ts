// Server-sent events. The next batch is asked for only when the socket has taken the last, so a slow reader has no backlog.
import type { Request, Response } from 'express';
import { formatCount } from '../core/counts.ts';
import { onEnd } from './on-end.ts';
import { HttpError } from './problems.ts';
import { drained } from './reply.ts';
import type { Call } from './route.ts';
import { usageOf } from './usage.ts';

export const EVENT_STREAM_TYPE = 'text/event-stream';

/** In milliseconds. Proxies commonly close a connection after 30 or 60 s of silence. */
const TIMES = { heartbeat: 15_000, stall: 60_000, reconnect: 1000 };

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
  data: string;
}

/** It must end, or throw, soon after the signal aborts. Its first batch opens the stream, and may be empty. */
export type EventBatches = (signal: AbortSignal) => AsyncIterable<ServerEvent[]>;

let openStreams = 0;

/** In this process. */
export const countStreams = () => openStreams;

export const wantsStream = (request: Request): boolean =>
  request.headers.accept?.toLowerCase().includes(EVENT_STREAM_TYPE) === true &&
  request.accepts(EVENT_STREAM_TYPE, 'application/geo+json', 'application/json') === EVENT_STREAM_TYPE;

const textOf = ({ event, id, data }: ServerEvent) =>
  `${event === undefined ? '' : `event: ${event}\n`}${id === undefined ? '' : `id: ${id}\n`}data: ${data}\n\n`;

/** Counts the stream, and gives the signal for its end: the client has left, or the service is stopping. */
function admit(call: Call): AbortSignal {
  const { limits, catalog, request } = call;
  const usage = usageOf(limits);
  if (usage.streams >= limits.streams) {
    const cause = `The server keeps ${formatCount(limits.streams)} streams open at once`;
    throw new HttpError(503, `${cause}. Close one, or try again soon.${limits.advice}`);
  }
  const controller = new AbortController();
  const end = () => controller.abort();
  const stops: AbortSignal[] = [catalog.closing].concat(request.app.locals.nearmostStopping ?? []);
  if (stops.some(({ aborted }) => aborted)) throw new HttpError(503, 'The service is stopping.');
  for (const stop of stops) stop.addEventListener('abort', end);
  usage.streams++;
  openStreams++;
  onEnd(call, () => {
    usage.streams--;
    openStreams--;
    for (const stop of stops) stop.removeEventListener('abort', end);
    end();
  });
  return controller.signal;
}

/** Sends the headers, and returns the timer of the heartbeats. */
function open(response: Response, signal: AbortSignal): NodeJS.Timeout {
  response.locals.isStream = true;
  response.setHeaders(HEADERS).write(`retry: ${TIMES.reconnect}\n\n`);
  // An app of one's own may have no timeout, and would keep a client that never reads for ever.
  if (!response.socket?.timeout) response.socket?.setTimeout(TIMES.stall);
  // A client that is behind is not waited for. It drops the event that was cut short.
  signal.addEventListener('abort', () => response.writableNeedDrain && response.destroy());
  return setInterval(() => response.writableNeedDrain || response.write(':\n\n'), TIMES.heartbeat).unref();
}

/** Answers with a stream, and resolves when it is over. An error before the first batch is an ordinary problem. */
export async function streamEvents(call: Call, source: EventBatches): Promise<undefined> {
  const { request, response } = call;
  const signal = admit(call);
  let heartbeat: NodeJS.Timeout | undefined;
  try {
    for await (const events of source(signal)) {
      if (signal.aborted) break;
      heartbeat ??= open(response, signal);
      if (request.method === 'HEAD') break;
      if (events.length === 0) continue;
      if (!response.write(events.map(textOf).join('')) && !response.destroyed) await drained(response);
      if (signal.aborted) break;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearInterval(heartbeat);
  }
  if (!response.headersSent && signal.aborted) throw new HttpError(503, 'The service is stopping.');
  if (!response.headersSent) response.setHeaders(HEADERS);
  response.end();
}
