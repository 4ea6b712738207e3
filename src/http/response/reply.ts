// An answer is text, or is written straight from the tables as bytes. A long one is sent as it is made.
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createGzip, gzip } from 'node:zlib';
import type { Response } from 'express';
import { Bytes } from '../../core/bytes.ts';
import type { Steps } from '../../core/steps.ts';

export const JSON_TYPE = 'application/json';
export const GEOJSON_TYPE = 'application/geo+json';
export const OPENAPI_TYPE = 'application/vnd.oai.openapi+json;version=3.0';

/** Wherever it yields, what it has written so far may be sent. */
export type Writing = (bytes: Bytes) => Steps;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Writing;
}

const CHUNK_BYTES = 65_536;
const COMMA = 0x2c;
/** A shorter answer takes only a few packets, and compressing it would cost more than making it. */
const FEWEST_ZIPPED_BYTES = 4096;
const ZIPPING = { level: 1, chunkSize: CHUNK_BYTES };
const zip = promisify(gzip);

/** All answers are written here, and each takes out what it wrote before it lets another run. */
const bytes = new Bytes();

export const json = (value: unknown, status?: number): Reply => ({ status, body: JSON.stringify(value) });

/** Writes `count` members with commas between them. `write` returns the steps that remain of a long one. */
export function* writeList(bytes: Bytes, count: number, write: (at: number) => Steps | undefined): Steps {
  for (let at = 0; at < count; at++) {
    if (at > 0) bytes.byte(COMMA);
    const rest = write(at);
    if (rest) yield* rest;
    if (bytes.length >= CHUNK_BYTES) yield;
  }
}

/** Does `end` after the steps, or at once if there are none. */
export function andThen(steps: Steps | undefined, end: () => void): Steps | undefined {
  return steps ? stepsThen(steps, end) : void end();
}

function* stepsThen(steps: Steps, end: () => void): Steps {
  yield* steps;
  end();
}

/** The next chunk, and whether it is the last. With a character for each byte, it leaves in one write with the headers. */
function nextChunk(steps: Steps): [string, boolean] {
  try {
    let { done } = steps.next();
    while (!done && bytes.length < CHUNK_BYTES) ({ done } = steps.next());
    return [Buffer.from(bytes.buffer.buffer).toString('latin1', 0, bytes.length), done === true];
  } finally {
    bytes.length = 0;
  }
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const resume = () => {
      response.off('drain', resume).off('close', resume);
      resolve();
    };
    response.on('drain', resume).on('close', resume);
  });
}

/** Sends all but the last chunk, and returns that. Undefined if the client has left. */
async function sendChunks(response: ServerResponse, steps: Steps, first: string): Promise<string | undefined> {
  for (let chunk = first, isLast = false; ; [chunk, isLast] = nextChunk(steps)) {
    if (isLast) return chunk;
    if (!response.write(chunk, 'latin1') && !response.destroyed) await drained(response);
    await setImmediate();
    if (response.destroyed) return undefined;
  }
}

/** Sends a part of an answer that stays open, and resolves once the socket can take more. */
export async function sendPart(response: ServerResponse, writing: Writing): Promise<void> {
  const steps = writing(bytes);
  const [first, isWhole] = nextChunk(steps);
  const last = isWhole ? first : await sendChunks(response, steps, first);
  if (last && !response.write(last, 'latin1') && !response.destroyed) await drained(response);
}

/** Compresses in Node's thread pool, while the next chunk is made. */
async function sendZipped(response: ServerResponse, first: string, rest: Steps | undefined): Promise<void> {
  response.setHeader('Content-Encoding', 'gzip');
  if (rest === undefined) {
    const body = await zip(Buffer.from(first, 'latin1'), { level: ZIPPING.level });
    return void response.setHeader('Content-Length', body.length).end(body);
  }
  async function* chunks(steps: Steps) {
    for (let chunk = first, isLast = false; ; [chunk, isLast] = nextChunk(steps)) {
      yield Buffer.from(chunk, 'latin1');
      if (isLast) return;
      await setImmediate();
    }
  }
  // Only a failure of our own is one: the client may leave at any time.
  await pipeline(
    chunks(rest),
    createGzip({ ...ZIPPING, writableHighWaterMark: 4 * CHUNK_BYTES } as object),
    response,
  ).catch((error) => {
    if (!CLIENT_LEFT.includes(error.code)) throw error;
  });
}

const CLIENT_LEFT = [
  'ERR_STREAM_PREMATURE_CLOSE',
  'ERR_STREAM_UNABLE_TO_PIPE',
  'ERR_STREAM_DESTROYED',
  'ECONNRESET',
  'EPIPE',
];

let pass: Promise<void> | undefined;

/** Answers that wait for this leave back to back, which under load costs less than writing between searches. */
function endOfPass(): Promise<void> {
  pass ??= setImmediate().then(() => {
    pass = undefined;
  });
  return pass;
}

export async function send(response: Response, type: string | undefined, reply: Reply): Promise<void> {
  const { status = 200, headers, body } = reply;
  response.statusCode = status;
  for (const name in headers) response.setHeader(name, headers[name]);
  if (body === undefined) return void response.end();
  response.setHeader('Content-Type', type ?? JSON_TYPE);
  const steps = typeof body === 'string' ? undefined : body(bytes);
  const [first, isWhole] = steps ? nextChunk(steps) : [Buffer.from(body as string).toString('latin1'), true];
  // An ETag names the bytes as they are, and clients send it back in If-Match.
  if (first.length >= FEWEST_ZIPPED_BYTES && !response.hasHeader('ETag')) {
    response.vary('Accept-Encoding');
    if (response.req.acceptsEncodings('gzip', 'identity') === 'gzip')
      return sendZipped(response, first, isWhole ? undefined : steps);
  }
  if (isWhole) response.setHeader('Content-Length', first.length);
  const last = isWhole ? first : await sendChunks(response, steps as Steps, first);
  if (last === undefined) return;
  await endOfPass();
  // `end(last)` would add an empty piece to the write.
  response.cork();
  response.write(last, 'latin1');
  response.uncork();
  response.end();
}
