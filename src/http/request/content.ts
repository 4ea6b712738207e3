// The bytes of a request's body, with its Content-Encoding undone.
import type { IncomingMessage } from 'node:http';
import { finished, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { show } from '../../core/errors.ts';
import { HttpError } from '../problems.ts';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createGunzip],
  ['deflate', createInflate],
  ['br', createBrotliDecompress],
]);

/** Undefined for a body that is sent as it is. */
export function encodingOf({ headers }: IncomingMessage): string | undefined {
  const encoding = headers['content-encoding']?.toLowerCase();
  return encoding && encoding !== 'identity' ? encoding : undefined;
}

function decoded(request: IncomingMessage, encoding: string): Readable {
  const decoder = DECODERS.get(encoding)?.();
  if (!decoder) throw new HttpError(415, `The Content-Encoding ${show(encoding)} is unknown. Use gzip, deflate or br.`);
  finished(request, (error) => error && decoder.destroy(error));
  return request.pipe(decoder);
}

export async function* contentOf(request: IncomingMessage): AsyncIterable<Buffer> {
  const encoding = encodingOf(request);
  const content = encoding === undefined ? request : decoded(request, encoding);
  try {
    // The request must outlive a refusal, which travels on its socket.
    yield* content.iterator({ destroyOnReturn: content !== request });
  } catch (error) {
    const as = encoding === undefined ? '' : ` as ${encoding}`;
    throw new HttpError(400, `The body can't be read${as}: ${(error as Error).message}. Send it again, whole.`);
  } finally {
    request.unpipe().resume();
  }
}
