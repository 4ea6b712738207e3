// One uploaded file, from its arrival in a temporary folder to that folder's removal.
//
// It is read in a process of its own. A thread would not do: V8 ends the whole process when one large allocation
// overshoots a thread's heap limit, and a thread can't be stopped inside a native call.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import type { Request } from 'express';
import { InputError } from '../../search/errors.ts';
import { UPLOAD_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import type { Call } from '../route.ts';
import type { Results, Task } from './tasks.ts';
import type { Order, Verdict } from './worker.ts';

export const FILE_TYPE = 'application/octet-stream';

export interface Upload {
  /** Aborted when the client hangs up. */
  signal: AbortSignal;
  /** The file that `run` fills. */
  output: string;
  run<Kind extends Task['kind']>(task: Task & { kind: Kind }): Promise<Results[Kind]>;
}

/** Built code, also when this file runs as source. */
const WORKER_FILE = fileURLToPath(new URL('../../../dist/http/uploads/worker.js', import.meta.url));
/** Any site's page can send these types, or none, without the browser asking the server first. */
const UNASKED_TYPE = /^\s*(text\/plain|application\/x-www-form-urlencoded|)\s*(;|$)/i;
const CURE = 'Split it, or use the nearmost command.';

const tooLarge = () => new HttpError(413, `The file is over the limit of ${UPLOAD_LIMITS.bytes} bytes. ${CURE}`);

/** Counted for the process, whose memory and cores all routers share. */
let underWay = 0;

function admit(request: Request): void {
  const { origin, 'content-type': type = '', 'content-length': length } = request.headers;
  if (Number(length) > UPLOAD_LIMITS.bytes) throw tooLarge();
  if (/^\s*multipart\//i.test(type) || (origin !== undefined && UNASKED_TYPE.test(type)) || request.readableEnded) {
    throw new HttpError(415, `Send the file itself as the body, not in a form, with Content-Type: ${FILE_TYPE}.`);
  }
  if (underWay >= UPLOAD_LIMITS.atOnce) {
    throw new HttpError(
      503,
      `The server takes ${UPLOAD_LIMITS.atOnce} files at once, and has as many. Try again soon.`,
    );
  }
}

async function* bodyOf(request: Request): AsyncIterable<Buffer> {
  let size = 0;
  // The request must outlive a refusal, which travels on its socket.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > UPLOAD_LIMITS.bytes) throw tooLarge();
    yield chunk;
  }
  if (size === 0) throw new InputError('The file is empty. Send its bytes as the body, as curl --data-binary does.');
}

/** Settles only once the process has ended, so that nothing writes to the folder afterwards. */
async function inWorker<Result>(order: Order, folder: string, signal: AbortSignal): Promise<Result> {
  signal.throwIfAborted();
  const worker = fork(WORKER_FILE, {
    cwd: folder,
    execArgv: [`--max-old-space-size=${UPLOAD_LIMITS.heapMegabytes}`],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  let verdict: Verdict<Result> | undefined;
  function settle(given?: Verdict<Result>): void {
    verdict ??= given;
    worker.kill('SIGKILL');
  }
  const detail = `The file took over the limit of ${UPLOAD_LIMITS.seconds} seconds. ${CURE}`;
  const timer = setTimeout(settle, 1000 * UPLOAD_LIMITS.seconds, { status: 413, detail });
  signal.addEventListener('abort', () => settle());
  // A worker that dies before it has the order is reported by its exit.
  worker.once('message', settle).send(order, () => {});
  const [code, cause] = await once(worker, 'exit').finally(() => clearTimeout(timer));

  signal.throwIfAborted();
  if (verdict === undefined || 'isOutOfMemory' in verdict) {
    // V8 aborts at its heap limit, which Windows reports as code 134, and the kernel kills when memory runs out.
    const isOutOfMemory = code === 134 || ['SIGABRT', 'SIGTRAP', 'SIGKILL'].includes(cause);
    if (!verdict && !isOutOfMemory) throw new Error(`The reader of an upload ended with ${cause ?? code}.`);
    throw new HttpError(413, `The file needs more memory than an upload may use. ${CURE}`);
  }
  if ('failure' in verdict) throw verdict.failure;
  if ('status' in verdict) throw new HttpError(verdict.status, verdict.detail, { columns: verdict.columns });
  return verdict.result;
}

/** Receives the body as a file called `name`, and hands it to `use`. Gives undefined if the client hung up. */
export async function withUpload<Result>(
  { request, response }: Call,
  name: string,
  use: (upload: Upload) => Promise<Result>,
): Promise<Result | undefined> {
  admit(request);
  const { socket } = request;
  const hangUp = new AbortController();
  const { signal } = hangUp;
  response.once('close', () => hangUp.abort());
  let folder: string | undefined;
  const removal = { recursive: true, force: true };
  const removeAtExit = () => folder && rmSync(folder, removal);
  process.once('exit', removeAtExit);
  underWay++;
  try {
    const own = await mkdtemp(join(tmpdir(), 'nearmost-upload-'));
    folder = own;
    const [path, output] = [join(own, 'input'), join(own, 'output')];
    await pipeline(bodyOf(request), createWriteStream(path));
    async function run<Done>(task: Task): Promise<Done> {
      // No byte moves while the file is read, and that is no stall of the client's.
      const { timeout = 0 } = socket;
      socket.setTimeout(0);
      return inWorker<Done>({ task, source: { name, path }, output }, own, signal).finally(() =>
        socket.setTimeout(timeout),
      );
    }
    return await use({ signal, output, run });
  } catch (error) {
    if (signal.aborted || socket.destroyed) return undefined;
    request.resume();
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    throw new HttpError(507, "The server's temporary folder is full. Make room there, or set TMPDIR.");
  } finally {
    underWay--;
    if (folder) await rm(folder, removal);
    process.off('exit', removeAtExit);
  }
}
