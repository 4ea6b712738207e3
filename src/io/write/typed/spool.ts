import { writeFileSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explainWriting, tempName } from '../sink.ts';

const MOST_BYTES_HELD = 4 * 2 ** 20;

/** Keeps blocks of bytes to be read once more: the first in memory, and the rest in a file that has no name. */
export class Spool {
  private readonly held: Buffer[] = [];
  private readonly lengths: number[] = [];
  private size = 0;
  private file: FileHandle | undefined;

  constructor(private readonly folder: string) {}

  async add(block: Buffer): Promise<void> {
    this.size += block.length;
    if (this.size <= MOST_BYTES_HELD) this.held.push(block);
    else await this.spill(block).catch(explainWriting(`a temporary file in ${this.folder}`));
  }

  async *blocks(): AsyncIterable<Buffer> {
    yield* this.held;
    let position = 0;
    for (const length of this.lengths) {
      const block = Buffer.allocUnsafe(length);
      for (let filled = 0; filled < length; ) {
        const { bytesRead } = await (this.file as FileHandle).read(block, filled, length - filled, position + filled);
        if (bytesRead === 0) throw new Error(`A temporary file in ${this.folder} was cut short.`);
        filled += bytesRead;
      }
      position += length;
      yield block;
    }
  }

  async close(): Promise<void> {
    await this.file?.close();
  }

  private async spill(block: Buffer): Promise<void> {
    if (!this.file) {
      const path = join(this.folder, tempName());
      this.file = await open(path, 'wx+', 0o600);
      // The system then frees it however the process ends.
      await rm(path);
    }
    writeFileSync(this.file.fd, block);
    this.lengths.push(block.length);
  }
}
