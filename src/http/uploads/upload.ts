// One uploaded file, from its arrival in a temporary folder to that folder's removal.
//
// It is read in a process of its own. A thread would not do: V8 ends the whole process when one large allocation
// overshoots a thread's heap limit, and a thread can't be stopped inside a native call.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import type { Request } from 'express';
import { InputError } from '../../core/errors.ts';
import type { CallerLimits } from '../limits.ts';
import { onEnd } from '../on-end.ts';
import { HttpError } from '../problems.ts';
import { contentOf, encodingOf } from '../request/content.ts';
import type { Call } from '../route.ts';
import { usageOf } from '../usage.ts';
import { withFolder } from './folder.ts';
import type { SearchRequest } from './remote.ts';
import { STOP_SIGNALS } from './stop-signals.ts';
import type { Results, Task } from './tasks.ts';
import type { WorkerReply, WorkerRequest } from './worker.ts';

export const FILE_TYPE = 'application/octet-stream';

type Respond = (search: SearchRequest) => unknown;

export interface Upload {
  /** Aborted when the client hangs up or cancels. */
  signal: AbortSignal;
  /** The file that `run` fills. */
  output: string;
  run<Kind extends Task['kind']>(task: Task & { kind: Kind }, respond?: Respond): Promise<Results[Kind]>;
}

/** Built code, also when this file runs as source. */
const WORKER_FILE = fileURLToPath(new URL('../../../dist/http/uploads/worker.js', import.meta.url));
/** Any site's page can send these types, or none, without the browser asking the server first. */
const UNASKED_TYPE = /^\s*(text\/plain|application\/x-www-form-urlencoded|)\s*(;|$)/i;

/** What the worker may use beyond its heap's limit, whether on the heap or in tables. */
const ARRAY_MEGABYTES = 128;

const overLimit = (cause: string, { advice }: CallerLimits) =>
  new HttpError(413, `${cause}. Split it, or use the nearmost command.${advice}`);

const tooLarge = (bytes: number, limits: CallerLimits) =>
  overLimit(`The file is over the limit of ${bytes} bytes`, limits);

function admit(request: Request, limits: CallerLimits): void {
  const { bytes, atOnce } = limits.upload;
  const { origin, 'content-type': type = '', 'content-length': length } = request.headers;
  if (Number(length) > bytes) throw tooLarge(bytes, limits);
  if (/^\s*multipart\//i.test(type) || (origin !== undefined && UNASKED_TYPE.test(type)) || request.readableEnded) {
    throw new HttpError(415, `Send the file itself as the body, not in a form, with Content-Type: ${FILE_TYPE}.`);
  }
  if (usageOf(limits).uploads.size >= atOnce) {
    throw new HttpError(
      503,
      `The server is reading as many files as it can, ${atOnce}. Try again soon.${limits.advice}`,
    );
  }
}

async function* bodyOf(request: Request, limits: CallerLimits): AsyncIterable<Buffer> {
  const most = encodingOf(request) === undefined ? limits.upload.bytes : limits.upload.unpackedBytes;
  let size = 0;
  for await (const chunk of contentOf(request)) {
    size += chunk.length;
    if (size > most) throw tooLarge(most, limits);
    yield chunk;
  }
  if (size === 0) throw new InputError('The file is empty. Send its bytes as the body, as curl --data-binary does.');
}

/** Settles only once the process has ended, so that nothing writes to the folder afterwards. */
async function inWorker<Result>(
  work: WorkerRequest,
  folder: string,
  signal: AbortSignal,
  respond?: Respond,
): Promise<Result> {
  signal.throwIfAborted();
  const { limits } = work;
  const { heapMegabytes, seconds } = limits.upload;
  const worker = fork(WORKER_FILE, {
    cwd: folder,
    execArgv: [`--max-old-space-size=${heapMegabytes}`],
    env: { ...process.env, NEARMOST_MEMORY_MB: String(heapMegabytes + ARRAY_MEGABYTES) },
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  let reply: WorkerReply<Result> | undefined;
  function settle(given?: WorkerReply<Result>): void {
    reply ??= given;
    worker.kill('SIGKILL');
  }
  const failure = overLimit(`The file took over the limit of ${seconds} seconds`, limits);
  const timer = setTimeout(settle, 1000 * seconds, { failure });
  signal.addEventListener('abort', () => settle());
  // A worker that dies before it has the request is reported by its exit.
  worker.send(work, () => {});
  worker.on('message', async (message: WorkerReply<Result> | { search: SearchRequest }) => {
    if (!('search' in message)) return settle(message);
    try {
      worker.send({ reply: await respond?.(message.search) }, () => {});
    } catch (failure) {
      settle({ failure });
    }
  });
  const [code, cause] = await once(worker, 'exit').finally(() => clearTimeout(timer));

  signal.throwIfAborted();
  // The worker ignores these signals, but can't until it has started.
  if (reply === undefined && STOP_SIGNALS.includes(cause)) return inWorker(work, folder, signal, respond);
  if (reply === undefined || 'isOutOfMemory' in reply) {
    // V8 aborts at its heap limit, which Windows reports as code 134, and the kernel kills when memory runs out.
    const isOutOfMemory = code === 134 || ['SIGABRT', 'SIGTRAP', 'SIGKILL'].includes(cause);
    if (!reply && !isOutOfMemory) throw new Error(`The reader of an upload ended with ${cause ?? code}.`);
    throw overLimit('The file needs more memory than an upload may use', limits);
  }
  if ('failure' in reply) throw reply.failure;
  if ('problem' in reply) throw new HttpError(reply.problem.status, reply.problem.detail, reply.problem);
  return reply.result;
}

/** Receives the body as a file called `name`, and hands it to `use`. Gives undefined if the client hung up. */
export async function withUpload<Result>(
  call: Call,
  name: string,
  use: (upload: Upload) => Promise<Result>,
  cancelled?: AbortSignal,
): Promise<Result | undefined> {
  const { request, limits } = call;
  admit(request, limits);
  const { socket } = request;
  const hangUp = new AbortController();
  const signal = cancelled ? AbortSignal.any([hangUp.signal, cancelled]) : hangUp.signal;
  onEnd(call, () => hangUp.abort());

  async function inFolder(folder: string): Promise<Result> {
    const [path, output] = [join(folder, 'input'), join(folder, 'output')];
    await pipeline(bodyOf(request, limits), createWriteStream(path));
    async function run<Done>(task: Task, respond?: Respond): Promise<Done> {
      // No byte moves while the file is read, and that is no stall of the client's.
      const { timeout = 0 } = socket;
      socket.setTimeout(0);
      const work = { task, source: { name, path }, output, limits };
      return inWorker<Done>(work, folder, signal, respond).finally(() => socket.setTimeout(timeout));
    }
    return use({ signal, output, run });
  }

  const usage = usageOf(limits);
  const release = () => usage.uploads.delete(request);
  usage.uploads.add(request);
  try {
    // The slot is free before the folder is removed, since by then the client may have its answer and send the next.
    return await withFolder((folder) => inFolder(folder).finally(release));
  } catch (error) {
    if (hangUp.signal.aborted || socket.destroyed) return undefined;
    request.resume();
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    throw new HttpError(507, "The server's temporary folder is full. Make room there, or set TMPDIR.");
  } finally {
    release();
  }
}
