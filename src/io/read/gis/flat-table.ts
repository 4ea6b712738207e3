/**
 * A table of FlatBuffers, whose fields go by their position in the schema. A table starts with the distance back to its
 * vtable, which gives each field's offset, or 0 if it is absent. Unlike the flatbuffers package, which reads zeros past
 * the end of its buffer, this throws a RangeError there.
 */
export class FlatTable {
  readonly #vtable: number;

  /** @param pointer Where the offset of the table is stored. */
  constructor(
    private readonly buffer: Buffer,
    pointer = 0,
    private readonly start = pointer + buffer.readUInt32LE(pointer),
  ) {
    this.#vtable = start - buffer.readInt32LE(start);
  }

  /** An unsigned integer of up to 6 bytes. */
  integer(field: number, size: number, fallback = 0): number {
    const at = this.#find(field);
    return at === 0 ? fallback : this.buffer.readUIntLE(at, size);
  }

  /** The bytes of a vector whose items have this size. */
  vector(field: number, size = 1): Buffer {
    const [start, end] = this.#span(field, size);
    return this.buffer.subarray(start, end);
  }

  text(field: number): string {
    return this.vector(field).toString();
  }

  table(field: number): FlatTable | undefined {
    const at = this.#find(field);
    return at === 0 ? undefined : new FlatTable(this.buffer, at);
  }

  tables(field: number): FlatTable[] {
    const [start, end] = this.#span(field, 4);
    const tables: FlatTable[] = [];
    for (let at = start; at < end; at += 4) tables.push(new FlatTable(this.buffer, at));
    return tables;
  }

  #find(field: number): number {
    const slot = 4 + 2 * field;
    const offset = slot < this.buffer.readUInt16LE(this.#vtable) ? this.buffer.readUInt16LE(this.#vtable + slot) : 0;
    return offset === 0 ? 0 : this.start + offset;
  }

  #span(field: number, size: number): [start: number, end: number] {
    const pointer = this.#find(field);
    if (pointer === 0) return [0, 0];
    const at = pointer + this.buffer.readUInt32LE(pointer);
    const end = at + 4 + size * this.buffer.readUInt32LE(at);
    if (end > this.buffer.length) throw new RangeError('A vector runs past its buffer.');
    return [at + 4, end];
  }
}
