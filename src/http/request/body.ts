// JSON bodies, read without rounding an integer and without holding up other requests.
import { setImmediate } from 'node:timers/promises';
import type { Request } from 'express';
import { InputError, show } from '../../core/errors.ts';
import { checkMemory, hasRoom, type Need } from '../../core/memory.ts';
import { exactNumber } from '../../io/read/values.ts';
import { type CallerLimits, FULL_LIMITS, REQUEST_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import { GEOJSON_TYPE, JSON_TYPE } from '../response/reply.ts';
import { usageOf } from '../usage.ts';
import { contentOf } from './content.ts';
import { parseLongList } from './long-list.ts';

export const MERGE_PATCH_TYPE = 'application/merge-patch+json';
const TYPES = [JSON_TYPE, GEOJSON_TYPE, MERGE_PATCH_TYPE];
/** `JSON.parse` can't be interrupted, so it gets only what it finishes in some milliseconds. */
const AT_ONCE_CHARS = 2 ** 20;
const SLICE_CHARS = 2 ** 15;
/** Every integer past 2^53 matches. So does some text, which only costs it the slower parser. */
const LONG_INTEGER = /(?<![\d.])\d{16}/;
const MOST_MEMBERS = Math.max(REQUEST_LIMITS.writeItems, FULL_LIMITS.batch.points);
/** A body this small takes no more than its connection does, and is read however many large ones are under way. */
const SMALL_BODY_BYTES = 2 ** 14;
const utf8 = new TextDecoder('utf-8', { fatal: true });

const tooBusy = () =>
  new HttpError(503, 'The server has no room for another large body now. Try again soon, or send less at once.');

let bodiesInParsing = 0;

/** Trying again helps only if other bodies take the room. */
function checkRoom(need?: Need): void {
  if (bodiesInParsing === 1) checkMemory('this body', need, 'Send less at once, or simpler shapes');
  else if (!hasRoom(need)) throw tooBusy();
}

export function checkLength(list: unknown[], most: number, advice = ''): void {
  if (list.length <= most) return;
  throw new HttpError(413, `A request holds at most ${most} items or points. Send them in several.${advice}`);
}

function readNumber(text: string): number {
  const value = exactNumber(text);
  if (typeof value === 'number') return value;
  throw new InputError(`The number ${show(text)} in the body is past 2^53, and would lose digits. Put it in quotes.`);
}

const suitsOneParse = (text: string) => text.length <= AT_ONCE_CHARS && !LONG_INTEGER.test(text);

function tryParse(text: string): unknown {
  try {
    return suitsOneParse(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

async function parseInSlices(text: string): Promise<unknown> {
  const { ValueBuilder } = await import('../../io/read/json/values.ts');
  const builder = new ValueBuilder(readNumber);
  for (let start = 0; start < text.length; start += SLICE_CHARS) {
    // Parsed, a body of empty objects is thirty times its size.
    if (text.length > AT_ONCE_CHARS) checkRoom();
    builder.write(text.slice(start, start + SLICE_CHARS));
    // The items or points are the body itself, or one of its members.
    for (const outer of builder.open.slice(0, 3)) if (Array.isArray(outer)) checkLength(outer, MOST_MEMBERS);
    await setImmediate();
  }
  builder.write();
  if (builder.values.length !== 1) throw new SyntaxError('it is not one JSON value');
  return builder.values[0];
}

async function parse(bytes: Buffer): Promise<unknown> {
  if (bytes.length > AT_ONCE_CHARS) checkRoom({ objects: 2 * bytes.length });
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw new InputError('The body is not UTF-8. Encode it as UTF-8.');
  }
  try {
    if (suitsOneParse(text)) return JSON.parse(text);
    const value = await parseLongList(text, tryParse, (members) => {
      checkLength(members, MOST_MEMBERS);
      checkRoom();
    });
    return value ?? (await parseInSlices(text));
  } catch (error) {
    if (error instanceof SyntaxError) throw new InputError(`The body can't be read as JSON: ${error.message}.`);
    throw error;
  }
}

/** A body that the mounting app has read already. If its parser rounded an integer, that is still past 2^53. */
function adopted(body: unknown): Buffer[] {
  if (body === undefined) return [];
  return [Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body))];
}

/** Gives undefined for a request with no body. */
export async function readBody(request: Request, routeBytes: number, limits: CallerLimits): Promise<unknown> {
  const limit = Math.min(routeBytes, limits.bodyBytes);
  const tooLarge = () =>
    new HttpError(413, `The body is over this route's limit of ${limit} bytes. Send less at once.${limits.advice}`);
  const length = Number(request.headers['content-length']);
  if (length > limit) throw tooLarge();
  const type = length === 0 ? null : request.is(TYPES);
  if (type === null) return undefined;
  if (type === false) {
    throw new HttpError(415, `Send the body with Content-Type: ${JSON_TYPE}, or ${TYPES.slice(1).join(' or ')}.`);
  }
  const usage = usageOf(limits);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Bytes count as they arrive, so a client can't reserve room by announcing a length.
    for await (const chunk of request.readableEnded ? adopted(request.body) : contentOf(request)) {
      size += chunk.length;
      usage.heldBytes += chunk.length;
      if (size > limit) throw tooLarge();
      if (size > SMALL_BODY_BYTES && usage.heldBytes > limits.heldBytes) throw tooBusy();
      chunks.push(chunk);
    }
    if (size === 0) return undefined;
    bodiesInParsing++;
    try {
      return await parse(Buffer.concat(chunks.splice(0)));
    } finally {
      bodiesInParsing--;
    }
  } finally {
    usage.heldBytes -= size;
  }
}
