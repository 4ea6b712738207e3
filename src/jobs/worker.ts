// The entry of a worker thread. See threads.ts.
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { tableOf } from '../table/transfer.ts';
import { placesIn } from './places.ts';
import type { WorkerMessage, WorkerSetup } from './threads.ts';
import { pieceWorker, type Send } from './work.ts';

const port = parentPort as MessagePort;
const messages = on(port, 'message');
const [{ table: parts, plan, layout, receipts }]: [WorkerSetup] = (await messages.next()).value;
const table = await tableOf(parts);
table.geometry.index.expectManyQueries();
const work = pieceWorker(placesIn(table, plan.question), plan, layout);

const unwritten: (() => void)[] = [];
receipts.on('message', () => unwritten.shift()?.());
const send: Send = (part) => {
  port.postMessage({ part } satisfies WorkerMessage, [part.chunk.bytes.buffer]);
  return new Promise((resolve) => unwritten.push(resolve));
};

for await (const [piece] of messages) {
  const result = await work(piece, send);
  port.postMessage(result, 'last' in result ? [result.last.chunk.bytes.buffer] : []);
}
