// Answers are joined from pieces of JSON text. A long one is sent as it is made, in turns with other requests.
import type { ServerResponse } from 'node:http';
import { setImmediate } from 'node:timers/promises';

export const JSON_TYPE = 'application/json';
export const GEOJSON_TYPE = 'application/geo+json';
export const OPENAPI_TYPE = 'application/vnd.oai.openapi+json;version=3.0';

/** A promise stands for pieces that must be worked out first. */
export type Pieces = Iterable<string | Promise<Pieces>>;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: Pieces;
}

const CHUNK_CHARS = 65_536;
const SLICE_MS = 2;

export const json = (value: unknown, status?: number): Reply => ({ status, body: [JSON.stringify(value)] });

/** `head`, the members with commas between them, and `tail`. Each member is made only when it is its turn. */
export function* listed<Member>(
  head: string,
  members: Member[],
  pieceOf: (member: Member) => string | Promise<Pieces>,
  tail: string,
): Pieces {
  yield head;
  for (let at = 0; at < members.length; at++) {
    if (at > 0) yield ',';
    yield pieceOf(members[at]);
  }
  yield tail;
}

class Outflow {
  text = '';
  private deadline = 0;

  constructor(private readonly response: ServerResponse) {}

  async pour(pieces: Pieces): Promise<void> {
    for (const piece of pieces) {
      if (typeof piece === 'string') {
        this.text += piece;
        if (this.text.length < CHUNK_CHARS) continue;
        await this.flush();
      } else await this.pour(await piece);
      if (performance.now() > this.deadline) {
        await setImmediate();
        this.deadline = performance.now() + SLICE_MS;
      }
      if (this.response.destroyed) return;
    }
  }

  private async flush(): Promise<void> {
    const { response, text } = this;
    this.text = '';
    if (response.write(text) || response.destroyed) return;
    await new Promise<void>((resolve) => {
      const resume = () => {
        response.off('drain', resume).off('close', resume);
        resolve();
      };
      response.on('drain', resume).on('close', resume);
    });
  }
}

let turn: Promise<void> | undefined;

/** Answers that wait for this leave back to back, which under load costs less than writing between searches. */
function endOfTurn(): Promise<void> {
  turn ??= setImmediate().then(() => {
    turn = undefined;
  });
  return turn;
}

export async function send(response: ServerResponse, type: string | undefined, reply: Reply): Promise<void> {
  const { status = 200, headers, body } = reply;
  response.statusCode = status;
  for (const name in headers) response.setHeader(name, headers[name]);
  if (body === undefined) return void response.end();
  response.setHeader('Content-Type', type ?? JSON_TYPE);
  const outflow = new Outflow(response);
  await outflow.pour(body);
  const { text } = outflow;
  const bytes = Buffer.byteLength(text);
  if (!response.headersSent) response.setHeader('Content-Length', bytes);
  await endOfTurn();
  // `end(text)` adds an empty piece and so needs a gathering write. This is one plain write, straight from the string.
  response.cork();
  // ASCII is the same in both encodings, and Latin-1 is a plain copy.
  response.write(text, bytes === text.length ? 'latin1' : 'utf8');
  response.uncork();
  response.end();
}
