import type { Cell } from '../../table/cell.ts';
import { encoderFor } from './encoder.ts';
import { type Chunk, type Encoder, isTyped, type OutputSpec } from './format.ts';
import type { Sink } from './sink.ts';
import type { TerminalTable } from './terminal.ts';
import { TypedFile } from './typed/typed-file.ts';

/**
 * Joins chunks into one document. Nothing is written before the first rows, so an early failure leaves no header.
 * @example
 * const writer = new Writer({ format: 'csv', columns: ['k', 'accuracy'] }, streamSink(process.stdout));
 * await writer.rows([[1, 0.93], [3, 0.95]]);
 * await writer.end();
 */
export class Writer {
  /** How many cells were kept from running as formulas. */
  guarded = 0;
  /** For rows that need a place: add them here, then `write` what it gives. */
  readonly encoder: Encoder;
  private readonly head: Chunk;
  private readonly typed: TypedFile | undefined;
  private hasBegun = false;
  private table: TerminalTable | undefined;

  constructor(
    readonly spec: OutputSpec,
    private readonly sink: Sink,
    /** A table is narrowed to this many characters. */
    private readonly screenWidth?: number,
  ) {
    this.typed = isTyped(spec.format) ? new TypedFile(spec, sink) : undefined;
    this.encoder = encoderFor(spec);
    this.head = this.encoder.head();
  }

  async rows(rows: Iterable<readonly Cell[]>): Promise<void> {
    for (const row of rows) this.encoder.row(row);
    await this.write(this.encoder.take());
  }

  async write({ bytes, guarded }: Chunk): Promise<void> {
    if (bytes.length === 0) return;
    if (this.typed) return this.typed.add(bytes);
    this.guarded += guarded;
    if (this.spec.format === 'table') return this.layOut(JSON.parse(new TextDecoder().decode(bytes)));
    await (this.hasBegun ? this.text(this.encoder.between) : this.begin());
    await this.sink.write(bytes);
  }

  /** Completes the document and commits the sink. */
  async end(): Promise<void> {
    if (this.typed) await this.typed.end();
    else if (this.spec.format === 'table') await this.layOut([]);
    else if (!this.hasBegun) await this.begin();
    await this.text(this.encoder.tail);
    await this.sink.commit();
  }

  /** Frees what it holds after a failure. The sink is its owner's to discard. */
  async discard(): Promise<void> {
    await this.typed?.discard();
  }

  private async begin(): Promise<void> {
    this.hasBegun = true;
    this.guarded += this.head.guarded;
    await this.sink.write(this.head.bytes);
  }

  private async layOut(rows: string[][]): Promise<void> {
    if (!this.table) {
      const { TerminalTable } = await import('./terminal.ts');
      this.table = new TerminalTable(this.spec.columns, rows, this.screenWidth);
      await this.text(this.table.head());
    }
    const { table } = this;
    await this.text(rows.map((row) => table.row(row)).join(''));
  }

  private async text(text: string): Promise<void> {
    if (text !== '') await this.sink.write(Buffer.from(text));
  }
}
