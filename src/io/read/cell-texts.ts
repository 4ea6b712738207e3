const FEW_CELLS = 512;

/** Decodes the cells of a piece of UTF-8. */
export class CellTexts {
  private cellsRead = 0;
  private latin1: string | undefined = undefined;

  constructor(private readonly bytes: Buffer) {}

  slice(from: number, to: number, isAscii: boolean): string {
    // Once many cells are read, cutting them from one long string is several times faster than decoding each.
    if (++this.cellsRead === FEW_CELLS) this.latin1 = this.bytes.toString('latin1');
    return isAscii && this.latin1 !== undefined ? this.latin1.slice(from, to) : this.bytes.toString('utf8', from, to);
  }
}
