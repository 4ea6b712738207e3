// The second engine. geokdbush only proposes rows, in its own order; their distances, the range and the ties are
// decided as for the k-d tree. So its smaller Earth, its lost results past 20,015 km and its tie order never show.
import { around } from 'geokdbush';
import KDBush from 'kdbush';
import { allRows } from '../search/nodes.ts';
import type { Shortlist } from '../search/shortlist.ts';
import type { Box } from './box.ts';
import type { Engine } from './engine.ts';
import type { PlaceColumns } from './places.ts';
import { RADIANS, squaredChord, toUnitVector } from './sphere.ts';

export type KdbushParts = { kdbush: Uint8Array };

/** More than the difference between a chord by geokdbush's formula and by ours: about 6 µm. */
const CHORD_SLACK = 1e-12;
/** A little over geokdbush's own, so that its range holds all of ours. */
const LARGER_RADIUS_KM = 6372;
const place = new Float64Array(3);

export function buildKdbush({ lat, lon }: PlaceColumns, leafSize: number): KdbushParts {
  const bush = new KDBush(lat.length, leafSize);
  for (let row = 0; row < lat.length; row++) bush.add(lon[row], lat[row]);
  return { kdbush: new Uint8Array(bush.finish().data) };
}

export class Geokdbush implements Engine {
  readonly rowAt: Int32Array;
  private readonly bush: KDBush;

  constructor(
    readonly parts: KdbushParts,
    private readonly places: PlaceColumns,
  ) {
    this.rowAt = allRows(places.lat.length);
    // kdbush reads only a whole buffer.
    const { kdbush } = parts;
    this.bush = KDBush.from((kdbush.length === kdbush.buffer.byteLength ? kdbush : kdbush.slice()).buffer);
  }

  search(queries: Float64Array, query: number, list: Shortlist): void {
    const [x, y, z] = queries.subarray(3 * query, 3 * query + 3);
    const lat = Math.atan2(z, Math.hypot(x, y)) / RADIANS;
    const lon = Math.atan2(y, x) / RADIANS;
    // With a filter it would walk on to the end of the index, unless it knows where the range ends.
    const chord = Math.sqrt(list.bound) + 2 * CHORD_SLACK;
    const reach = chord < 1 ? 2 * Math.asin(chord / 2) * LARGER_RADIUS_KM : Infinity;
    // It can't be asked for "k and whatever ties with the k-th", so it is asked for more until one is surely too far.
    for (let limit = Math.min(list.k, 128) + 1; ; limit *= 4) {
      list.clear();
      const rows = around(this.bush, lon, lat, limit, reach, list.filter);
      for (const row of rows) {
        toUnitVector({ lat: this.places.lat[row], lon: this.places.lon[row] }, place);
        const key = squaredChord(place, 0, queries, 3 * query);
        if (Math.sqrt(key) > Math.sqrt(list.bound) + CHORD_SLACK) return;
        list.offer(key, row);
      }
      if (rows.length < limit) return;
    }
  }

  collect(box: Box, found: number[]): void {
    for (const row of this.bush.range(...box)) found.push(row);
  }
}
