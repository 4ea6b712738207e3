// Hands commits to the thread that writes them, in pieces small enough that other requests never wait long.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Change, Commit } from '../../collection/store.ts';
import { runToEnd } from '../../core/scheduler.ts';
import type { Steps } from '../../core/steps.ts';
import type { Item } from '../../table/item.ts';
import { encodeItem } from '../record.ts';
import { markFolder } from './folder.ts';
import type { Outcome, Request, Step } from './write-worker.ts';

/** A step ends at this many items, or this many characters. */
const STEP = { items: 1024, length: 262_144 };

/** Yields every few items, with a step if one is complete. */
function* stepsOf(changes: Change[]): Generator<Step | undefined> {
  for (const change of changes) {
    const { type, collection } = change;
    if (type === 'configure') yield { type, collection, settings: JSON.stringify(change.settings) };
    if (type === 'drop' || type === 'replace') yield { type: 'clear', collection };
    if (type === 'drop') yield { type: 'forget', collection };
    if (type === 'remove') yield { type, collection, ranks: change.items.map(({ rank }) => rank) };
    if (type !== 'put' && type !== 'replace') continue;
    for (let next = 0; next < change.items.length; ) {
      const ranks: number[] = [];
      let records = '';
      while (next < change.items.length && ranks.length < STEP.items && records.length < STEP.length) {
        const item = change.items.at(next++) as Item;
        ranks.push(item.rank);
        records += `${encodeItem(item)}\n`;
        if (next % 32 === 0 || item.geometry) yield;
      }
      yield { type: 'put', collection, ranks, records };
    }
  }
}

export class Writer {
  private thread: Worker | undefined;

  /** The folder is prepared, and the caller holds its lock. */
  constructor(private readonly folder: string) {}

  /** Resolves once the commit is on disk. If it rejects, none of it is. */
  async write({ clock, changes }: Commit): Promise<void> {
    // No sooner, so that a folder which is only read stays open to the version that wrote it.
    if (this.thread === undefined) await markFolder(this.folder);
    this.thread ??= this.start();
    const { thread } = this;
    const send = (request: Request) => thread.postMessage(request);
    let steps: Step[] = [];
    let length = 0;
    function* sendAll(): Steps {
      for (const step of stepsOf(changes)) {
        yield;
        if (step === undefined) continue;
        steps.push(step);
        length += step.type === 'put' ? step.records.length : step.type === 'remove' ? step.ranks.length : 1;
        if (length < STEP.length / 8) continue;
        send({ steps });
        steps = [];
        length = 0;
      }
      send({ steps, clock });
    }
    const sending = runToEnd(sendAll());
    thread.ref();
    const [[outcome]] = await Promise.all([once(thread, 'message') as Promise<[Outcome]>, sending]).catch(
      async (error) => {
        // Steps that were left over must not join the next commit.
        await this.close();
        throw error;
      },
    );
    thread.unref();
    if (outcome) throw Object.assign(new Error(), outcome);
  }

  async close(): Promise<void> {
    const { thread } = this;
    if (thread === undefined) return;
    this.thread = undefined;
    thread.ref();
    thread.postMessage('close' satisfies Request);
    await new Promise((resolve) => thread.once('exit', resolve));
  }

  private start(): Worker {
    const script = new URL('../../../dist/store/embedded/write-worker.js', import.meta.url);
    return new Worker(script, { workerData: this.folder, execArgv: [] }).on('error', () => {
      this.thread = undefined;
    });
  }
}
