const ZERO = 0x30;
const POINT = 0x2e;
const MINUS = 0x2d;
const LONGEST_NUMBER = 32;
/** Up to this length, a loop copies faster than a call does. */
const LONGEST_COPIED = 64;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const encoder = new TextEncoder();

export const utf8 = (text: string) => encoder.encode(text);

/** A growing run of UTF-8. Writing short cells straight into it is several times faster than joining strings. */
export class Bytes {
  length = 0;
  buffer = new Uint8Array(65_536);
  view = new DataView(this.buffer.buffer);

  byte(code: number): void {
    this.reserve(1)[this.length++] = code;
  }

  uint32(value: number): void {
    this.reserve(4);
    this.view.setUint32(this.length, value, true);
    this.length += 4;
  }

  float64(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  text(text: string): void {
    if (text.length < LONGEST_COPIED && this.plainText(text, ASCII)) return;
    const buffer = this.reserve(3 * text.length);
    this.length += encoder.encodeInto(text, buffer.subarray(this.length)).written;
  }

  /** Writes text if `plain` marks every one of its characters, which are then all ASCII. Says whether it did. */
  plainText(text: string, plain: Uint8Array): boolean {
    const buffer = this.reserve(text.length);
    let at = this.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f || plain[code] === 0) return false;
      buffer[at++] = code;
    }
    this.length = at;
    return true;
  }

  ascii(text: string): void {
    this.plainText(text, ASCII);
  }

  json(value: unknown): void {
    this.text(JSON.stringify(value));
  }

  /** Writes the UTF-16 units `from..to` as a JSON string if none needs an escape or is half of a pair. Says whether it did. */
  plainJsonString(units: Uint8Array | Uint16Array, from: number, to: number): boolean {
    const buffer = this.reserve(3 * (to - from) + 2);
    let at = this.length;
    buffer[at++] = QUOTE;
    for (let i = from; i < to; i++) {
      const code = units[i];
      if (code < 0x20 || code === QUOTE || code === BACKSLASH || (code & 0xf800) === 0xd800) return false;
      if (code < 0x80) {
        buffer[at++] = code;
        continue;
      }
      if (code >= 0x800) buffer[at++] = 0xe0 | (code >> 12);
      buffer[at++] = code >= 0x800 ? 0x80 | ((code >> 6) & 0x3f) : 0xc0 | (code >> 6);
      buffer[at++] = 0x80 | (code & 0x3f);
    }
    buffer[at++] = QUOTE;
    this.length = at;
    return true;
  }

  append(bytes: Uint8Array): void {
    const buffer = this.reserve(bytes.length);
    const start = this.length;
    if (bytes.length >= LONGEST_COPIED) buffer.set(bytes, start);
    else for (let i = 0; i < bytes.length; i++) buffer[start + i] = bytes[i];
    this.length = start + bytes.length;
  }

  /** Appends the bytes `from..to` of a view, four at a time, which for a row of a file is faster than a call. */
  copy(source: DataView, from: number, to: number): void {
    const buffer = this.reserve(to - from);
    const { view } = this;
    const shift = this.length - from;
    this.length = to + shift;
    if (to - from < 4) for (let at = from; at < to; at++) buffer[at + shift] = source.getUint8(at);
    else {
      for (let at = from; at < to - 4; at += 4) view.setInt32(at + shift, source.getInt32(at, true), true);
      view.setInt32(to - 4 + shift, source.getInt32(to - 4, true), true);
    }
  }

  /** Spells a number as `String` does. Up to seven decimals, as in metres and degrees, skip its slow search. */
  number(value: number): void {
    const size = Math.abs(value);
    const units = Math.round(size * 1e7);
    // No two decimals of 15 digits are the same double, and below a millionth `String` writes an exponent.
    if (size >= 1e8 || (size < 1e-6 && size > 0) || units / 1e7 !== size) {
      // `String` puts what it makes in a cache in the old generation, which is slow to collect.
      this.ascii(Number.isFinite(value) ? JSON.stringify(value) : String(value));
      return;
    }
    const buffer = this.reserve(LONGEST_NUMBER);
    if (value < 0) buffer[this.length++] = MINUS;
    let whole = size | 0;
    let fraction = (units - whole * 1e7) | 0;
    let at = this.length + 1;
    for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) at++;
    for (let digit = at - 1; digit >= this.length; digit--, whole = (whole / 10) | 0)
      buffer[digit] = ZERO + (whole % 10);
    if (fraction > 0) buffer[at++] = POINT;
    for (; fraction > 0; fraction = (fraction % 1e6) * 10) buffer[at++] = ZERO + ((fraction / 1e6) | 0);
    this.length = at;
  }

  /** A copy of what was written. Writing starts afresh. */
  take(): Uint8Array<ArrayBuffer> {
    const bytes = this.buffer.slice(0, this.length);
    this.length = 0;
    return bytes;
  }

  private reserve(count: number): Uint8Array {
    if (this.length + count > this.buffer.length) {
      const larger = new Uint8Array(2 * (this.length + count));
      larger.set(this.buffer);
      this.buffer = larger;
      this.view = new DataView(larger.buffer);
    }
    return this.buffer;
  }
}

/** A table for `plainText`: the ASCII characters that `special` does not match. */
export function asciiExcept(special: RegExp): Uint8Array {
  return Uint8Array.from({ length: 128 }, (_, code) => +!special.test(String.fromCharCode(code)));
}

const ASCII = new Uint8Array(128).fill(1);
