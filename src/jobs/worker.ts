// The entry of a worker thread. See threads.ts.
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { tableOf } from '../table/transfer.ts';
import { placesIn } from './places.ts';
import type { WorkerSetup } from './threads.ts';
import { pieceWorker } from './work.ts';

const port = parentPort as MessagePort;
const messages = on(port, 'message');
const [{ table: parts, plan, layout }]: [WorkerSetup] = (await messages.next()).value;
const table = await tableOf(parts);
table.geometry.index.expectManyQueries();
const work = pieceWorker(placesIn(table, plan.question), plan, layout);

for await (const [piece] of messages) {
  const result = await work(piece);
  port.postMessage(result, [result.chunk.bytes.buffer]);
}
