import { checkMemory } from '../../../core/memory.ts';
import type { Chunks } from '../chunks.ts';
import type { Input } from '../input.ts';
import { cutShort } from './features.ts';

const BYTES_BETWEEN_CHECKS = 2 ** 24;

/**
 * The part of a binary file that is being read. It only moves forward, so a file of any size streams. A record is read
 * as `window.held(start, length) ?? (await window.read(start, length, where))`, which seldom has to wait.
 */
export class ByteWindow {
  readonly #name: string;
  readonly #chunks: Chunks;
  #bytes: Buffer = Buffer.alloc(0);
  /** The position in the file of the first of `#bytes`. */
  #start = 0;

  constructor(input: Input) {
    this.#name = input.name;
    this.#chunks = input.chunks();
  }

  held(start: number, length: number): Buffer | undefined {
    const at = start - this.#start;
    return at >= 0 && at + length <= this.#bytes.length ? this.#bytes.subarray(at, at + length) : undefined;
  }

  /** Lets go of what lies before `start`. If the file ends too early, the error says that it does so in `where`. */
  async read(start: number, length: number, where: string): Promise<Buffer> {
    await this.#load(start, length);
    const bytes = this.held(start, length);
    if (!bytes) throw cutShort(this.#name, where);
    return bytes;
  }

  async endsAt(position: number): Promise<boolean> {
    await this.#load(position, 1);
    return this.held(position, 1) === undefined;
  }

  /** Passes over the rest, because gzip and zip test their checksums only at the end. */
  async finish(): Promise<void> {
    while (!(await this.#chunks.next()).done);
  }

  async #load(start: number, length: number): Promise<void> {
    if (this.held(start, length)) return;
    const parts = [this.#bytes.subarray(start - this.#start)];
    let end = this.#start + this.#bytes.length;
    for (let checked = start; end < start + length; ) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      if (end + value.length > start) parts.push(value.subarray(Math.max(0, start - end)));
      end += value.length;
      if (end < checked + BYTES_BETWEEN_CHECKS) continue;
      checkMemory(this.#name, { arrays: end - start });
      checked = end;
    }
    this.#bytes = Buffer.concat(parts);
    this.#start = end - this.#bytes.length;
  }
}
