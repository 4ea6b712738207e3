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

export async function send(response: ServerResponse, type: string | undefined, reply: Reply): Promise<void> {
  const { status = 200, headers, body } = reply;
  response.statusCode = status;
  for (const name in headers) response.setHeader(name, headers[name]);
  if (body === undefined) return void response.end();
  response.setHeader('Content-Type', type ?? JSON_TYPE);
  const outflow = new Outflow(response);
  await outflow.pour(body);
  if (response.req.method === 'HEAD' && !response.headersSent) {
    response.setHeader('Content-Length', Buffer.byteLength(outflow.text));
  }
  // Under load, a turn's answers then leave back to back, which costs less than writing between searches.
  await setImmediate();
  response.end(outflow.text);
}
