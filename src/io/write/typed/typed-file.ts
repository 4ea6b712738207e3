import { tmpdir } from 'node:os';
import type { OutputSpec } from '../format.ts';
import type { Sink } from '../sink.ts';
import { addSummary, emptySummary, type Summary, splitChunk } from './records.ts';
import { checkSheetHeader, checkSheetRows } from './sheet-limits.ts';
import { Spool } from './spool.ts';

/** Parquet or xlsx. The sink gets nothing until every row has been seen, and so every column's type is known. */
export class TypedFile {
  private readonly spool: Spool;
  private readonly total: Summary;

  constructor(
    private readonly spec: OutputSpec,
    private readonly sink: Sink,
  ) {
    if (spec.format === 'xlsx') checkSheetHeader(spec);
    this.spool = new Spool(sink.folder ?? tmpdir());
    this.total = emptySummary(spec.columns.length);
  }

  async add(chunk: Uint8Array): Promise<void> {
    const { records, summary } = splitChunk(chunk);
    if (this.spec.format === 'xlsx') checkSheetRows(this.spec, summary, this.total.rows);
    addSummary(this.total, summary);
    await this.spool.add(records);
  }

  async end(): Promise<void> {
    const { spec, total, spool, sink } = this;
    const encode =
      spec.format === 'xlsx' ? (await import('./xlsx.ts')).xlsxBytes : (await import('./parquet.ts')).parquetBytes;
    try {
      for await (const bytes of encode(spec, total, spool.blocks())) await sink.write(bytes);
    } finally {
      await this.discard();
    }
  }

  discard(): Promise<void> {
    return this.spool.close();
  }
}
