// Cuts delimited UTF-8 into runs of whole rows.

import { formatCount } from '../../../core/counts.ts';
import { InputError } from '../../../core/errors.ts';
import type { Chunks } from '../chunks.ts';
import type { PieceSize } from '../reader.ts';
import { countLineEnds, LONGEST_ROW, nextRowEnd } from './records.ts';

const FIRST_REACH = 4096;
/** A quote is known to be a stray one only after the longest row has passed, and the row end then has to be seen. */
const LONGEST_REACH = LONGEST_ROW + 256 * 1024;
const QUOTE = 0x22;

export interface Block {
  bytes: Buffer;
  firstLine: number;
}

/** The first row end past `from`, or 0 if these bytes don't settle it. */
function rowEndIn(bytes: Buffer, from: number, delimiter: string, mayGoOn: boolean): number {
  // Latin-1 makes a character of each byte, and keeps all that are ASCII. Without quotes, no earlier byte matters.
  const start = bytes.includes(QUOTE) ? 0 : from;
  if (start > 0 || (delimiter < '\x80' && bytes.length < LONGEST_ROW)) {
    const end = nextRowEnd(bytes.toString('latin1', start), delimiter, from - start, mayGoOn);
    return end && start + end;
  }
  const text = bytes.toString();
  return Buffer.byteLength(text.slice(0, nextRowEnd(text, delimiter, bytes.toString('utf8', 0, from).length, mayGoOn)));
}

export class BlockReader {
  /** The line on which the next block starts. */
  line = 1;
  private readonly held: Buffer[] = [];
  private heldBytes = 0;
  private hasEnded = false;
  /** In the last block that was cut. */
  private bytesPerLine = Infinity;

  constructor(
    private readonly chunks: Chunks,
    private readonly delimiter: string,
    private readonly name: string,
  ) {}

  /** The next rows, which come to just over `size.bytes` unless they would be far more than `size.rows`. */
  async next(size: PieceSize): Promise<Block | undefined> {
    for (;;) {
      const length = Math.ceil(Math.min(size.bytes, size.rows * this.bytesPerLine));
      const bytes = await this.rowsPast(length);
      if (bytes.length === 0) return undefined;
      const lines = countLineEnds(bytes);
      this.bytesPerLine = Math.min(bytes.length, length) / Math.max(1, lines);
      if (lines > 2 * size.rows && length > 2 * size.rows) continue;
      this.bytesPerLine = bytes.length / Math.max(1, lines);
      this.drop(bytes.length);
      const firstLine = this.line;
      this.line += lines;
      return { bytes, firstLine };
    }
  }

  /** Makes the last rows that were taken the next ones again. */
  putBack({ bytes, firstLine }: Block): void {
    this.held.unshift(bytes);
    this.heldBytes += bytes.length;
    this.line = firstLine;
  }

  /** A copy of the bytes up to the first row end past `length`. */
  private async rowsPast(length: number): Promise<Buffer> {
    // How far to look for a row end. Doubling it keeps the scans of one long row linear.
    for (let reach = FIRST_REACH; ; ) {
      await this.hold(length + reach);
      const isLast = this.hasEnded && this.heldBytes <= length + reach;
      const bytes = Buffer.concat(this.held, Math.min(this.heldBytes, length + reach));
      const end = rowEndIn(bytes, length, this.delimiter, !isLast);
      if (end > 0 || isLast) return bytes.subarray(0, end || bytes.length);
      const characters = bytes.toString('utf8', length).length;
      reach += Math.min(reach, LONGEST_REACH - characters + FIRST_REACH);
      if (characters < LONGEST_REACH) continue;
      const line = this.line + countLineEnds(bytes.subarray(0, length));
      const limit = formatCount(LONGEST_ROW);
      throw new InputError(
        `${this.name}, line ${line}: a row is over ${limit} characters. Check its line ends or, if it holds a large shape, save the file as a GeoPackage.`,
      );
    }
  }

  private async hold(length: number): Promise<void> {
    while (!this.hasEnded && this.heldBytes < length) {
      const { done, value } = await this.chunks.next();
      if (done) this.hasEnded = true;
      else {
        this.held.push(value);
        this.heldBytes += value.length;
      }
    }
  }

  private drop(length: number): void {
    const { held } = this;
    this.heldBytes -= length;
    let rest = length;
    let whole = 0;
    while (whole < held.length && held[whole].length <= rest) rest -= held[whole++].length;
    held.splice(0, whole);
    if (rest > 0) held[0] = held[0].subarray(rest);
  }
}
