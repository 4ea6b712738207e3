import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { checkMemory } from '../core/memory.ts';
import type { FileSource } from '../io/read/input.ts';
import { statOf } from './output.ts';

/** Returns what gives the file to be read, any number of times. A pipe can be read only once, so its bytes are held. */
export async function rereadable(path: string): Promise<() => FileSource> {
  const stats = path === '-' ? undefined : statOf(path);
  if (path !== '-' && !stats?.isFIFO() && !stats?.isSocket() && !stats?.isCharacterDevice()) return () => path;
  const name = path === '-' ? 'standard input' : path;
  const chunks: Buffer[] = [];
  for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
    if (chunks.push(chunk) % 256 === 0) checkMemory(name, { arrays: chunk.length });
  }
  // A reader may move the memory of what it is given to another thread.
  function* copies(): Iterable<Buffer> {
    for (const chunk of chunks) yield Buffer.from(chunk);
  }
  return () => ({ name, stream: Readable.from(copies()) });
}
