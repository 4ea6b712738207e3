// Puts a batch of queries in order along a Hilbert curve over their own extent, so that each lies beside the last.
import { allRows } from '../search/nodes.ts';
import { type Batch, BLOCK } from '../search/search-index.ts';
import { type Places, queryColumns } from './places.ts';
import { toUnitVectors } from './sphere.ts';

/** Fewer queries than this don't repay the sort's fixed cost. */
const FEWEST_SORTED = 256;
const DIGIT_BITS = 12;
const DIGITS = 2 ** DIGIT_BITS;
/** A longer batch is sorted in parts, so that a query's number fits in a word beside a digit. */
const MOST_SORTED = 2 ** (32 - DIGIT_BITS);

/** From the curve's orientation (2 bits) and 4 bits each of x and y, to 8 bits of code and the next orientation. */
const HILBERT = Uint16Array.from({ length: 1024 }, (_, entry) => {
  let isSwapped = (entry >> 8) & 1;
  let isFlipped = entry >> 9;
  let code = 0;
  for (let bit = 3; bit >= 0; bit--) {
    const x = ((entry >> (isSwapped ? bit : bit + 4)) & 1) ^ isFlipped;
    const y = ((entry >> (isSwapped ? bit + 4 : bit)) & 1) ^ isFlipped;
    code = (code << 2) | ((3 * x) ^ y);
    isFlipped ^= x & ~y;
    isSwapped ^= y ^ 1;
  }
  return (isFlipped << 9) | (isSwapped << 8) | code;
});

/** The place along the curve of a cell in a grid of 4096 by 4096. */
function hilbert(x: number, y: number): number {
  const high = HILBERT[((x >> 8) << 4) | (y >> 8)];
  const middle = HILBERT[(high & 0x300) | (x & 0xf0) | ((y >> 4) & 15)];
  const low = HILBERT[(middle & 0x300) | ((x & 15) << 4) | (y & 15)];
  return ((high & 255) << 16) | ((middle & 255) << 8) | (low & 255);
}

/** The cells to a degree, and the corner, of a square grid over the points. */
function gridOver(lat: Float64Array, lon: Float64Array) {
  let [south, north, west, east] = [lat[0], lat[0], lon[0], lon[0]];
  for (let i = 1; i < lat.length; i++) {
    if (lat[i] < south) south = lat[i];
    if (lat[i] > north) north = lat[i];
    if (lon[i] < west) west = lon[i];
    if (lon[i] > east) east = lon[i];
  }
  return Float64Array.of(south, west, 4095 / Math.max(north - south, east - west, 1e-9));
}

const lowStarts = new Int32Array(DIGITS);
const highStarts = new Int32Array(DIGITS);

function writeCodes(lat: Float64Array, lon: Float64Array, codes: Int32Array): void {
  const [south, west, cellsPerDegree] = gridOver(lat, lon);
  lowStarts.fill(0);
  highStarts.fill(0);
  for (let i = 0; i < codes.length; i++) {
    const code = hilbert(((lon[i] - west) * cellsPerDegree) | 0, ((lat[i] - south) * cellsPerDegree) | 0);
    codes[i] = code;
    lowStarts[code & (DIGITS - 1)]++;
    highStarts[code >> DIGIT_BITS]++;
  }
  for (let digit = 0, low = 0, high = 0; digit < DIGITS; digit++) {
    low += lowStarts[digit];
    high += highStarts[digit];
    lowStarts[digit] = low - lowStarts[digit];
    highStarts[digit] = high - highStarts[digit];
  }
}

/** Replaces the codes with the queries in their order. Between the two passes, one word holds a digit and a query. */
function sortCodes(codes: Int32Array, spare: Int32Array, first: number): void {
  for (let i = 0; i < codes.length; i++) {
    spare[lowStarts[codes[i] & (DIGITS - 1)]++] = (i << DIGIT_BITS) | (codes[i] >> DIGIT_BITS);
  }
  for (let i = 0; i < codes.length; i++) {
    codes[highStarts[spare[i] & (DIGITS - 1)]++] = (first + (spare[i] >>> DIGIT_BITS)) | 0;
  }
}

export function curveOrder(lat: Float64Array, lon: Float64Array): Int32Array {
  if (lat.length < FEWEST_SORTED) return allRows(lat.length);
  const order = new Int32Array(lat.length);
  const spare = new Int32Array(Math.min(MOST_SORTED, lat.length));
  for (let first = 0; first < lat.length; first += MOST_SORTED) {
    const codes = order.subarray(first, first + MOST_SORTED);
    writeCodes(lat.subarray(first, first + MOST_SORTED), lon.subarray(first, first + MOST_SORTED), codes);
    sortCodes(codes, spare, first);
  }
  return order;
}

function gather(values: Float64Array, queries: Int32Array, block: Float64Array): void {
  for (let i = 0; i < queries.length; i++) block[i] = values[queries[i]];
}

export function batchOf(places: Places): Batch {
  const { lat, lon } = queryColumns(places);
  const size = Math.min(BLOCK, lat.length);
  const block = { lat: new Float64Array(size), lon: new Float64Array(size), xyz: new Float64Array(3 * size) };
  return {
    order: curveOrder(lat, lon),
    coordinates(queries) {
      gather(lat, queries, block.lat);
      gather(lon, queries, block.lon);
      return toUnitVectors(block.lat.subarray(0, queries.length), block.lon, block.xyz);
    },
  };
}
