import { type Bytes, utf8 } from '../core/bytes.ts';

const START = utf8('{"type":"Point","coordinates":[');
const END = utf8(']}');
const COMMA = 0x2c;

/** Writes a GeoJSON Point. */
export function writePointJson(bytes: Bytes, lon: number, lat: number, height?: number): void {
  bytes.append(START);
  bytes.number(lon);
  bytes.byte(COMMA);
  bytes.number(lat);
  if (height !== undefined) {
    bytes.byte(COMMA);
    bytes.number(height);
  }
  bytes.append(END);
}
