import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { getHeapStatistics } from 'node:v8';
import type { Draft } from '../../collection/item.ts';
import { HttpError } from '../problems.ts';
import type { Upload } from './upload.ts';

/** What storing and indexing an item takes beyond its draft and its text, rounded up. */
const BYTES_AN_ITEM = 400;
const USABLE_HEAP = 0.75;

/** The drafts that the worker wrote, taken a line at a time for as long as the server has room to store them all. */
export async function readDrafts({ output, signal }: Upload, count: number): Promise<Draft[]> {
  const reserve = (await stat(output)).size + count * BYTES_AN_ITEM;
  const drafts: Draft[] = [];
  const input = createReadStream(output);
  try {
    for await (const line of createInterface({ input })) {
      signal.throwIfAborted();
      const heap = getHeapStatistics();
      if (heap.used_heap_size + reserve > USABLE_HEAP * heap.heap_size_limit) {
        throw new HttpError(
          507,
          'The server has too little memory left for this file. Leave out rows or columns, or raise its ' +
            '--max-old-space-size. Nothing was written.',
        );
      }
      drafts.push(...(JSON.parse(line) as Draft[]));
    }
    return drafts;
  } finally {
    input.destroy();
  }
}
