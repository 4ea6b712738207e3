import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENGINES } from '../../src/geo/geo-index.ts';
import { GeoIndex, haversine } from '../../src/index.ts';
import { rankAll, rowsOf, select } from '../support/brute-force.ts';
import { anywhere, pick, placeShapes, seeded, times } from '../support/generators.ts';
import { expectRefusal } from '../support/refusal.ts';

const at = (lat, lon) => ({ lat, lon });
const near = (index, metres) => ({ index, distance: expect.closeTo(metres, 2) });

describe.each(ENGINES)('%s', (engine) => {
  describe.each([0, 2000])('hard cases, among %i other places', (padding) => {
    const random = seeded(2);
    const others = times(padding, () => anywhere(random));

    /** The other places shape the tree, and are filtered from the answers. */
    function indexOf(...places) {
      const index = GeoIndex.from([...places, ...others], { engine });
      const filter = (row) => row < places.length;
      return {
        first: (query) => index.nearest(query, { k: 1, filter })[0],
        within: (query, radius) => index.within(query, radius, { filter }),
        inBox: (box) => index.inBox(box).filter(filter),
      };
    }

    test('the nearest lies across 180°', () => {
      expect(indexOf(at(0, -179.9), at(0, 179.5)).first(at(0, 179.9))).toEqual(near(0, 22_239.016));
    });

    test('a degree of longitude is short in the north', () => {
      expect(indexOf(at(70, 21), at(70.5, 20)).first(at(70, 20))).toEqual(near(0, 38_030.531));
    });

    test('a radius reaches over the pole', () => {
      const found = indexOf(at(90, 77), at(89.5, 180), at(88, 0)).within(at(89.5, 0), 120_000);
      expect(found).toEqual([near(0, 55_597.54), near(1, 111_195.08)]);
    });

    test('two spellings of one place are exactly 0 apart', () => {
      expect(indexOf(at(-90, 0)).within(at(-90, 123), 0)).toEqual([{ index: 0, distance: 0 }]);
      expect(indexOf(at(5, 180)).within(at(5, -180), 0)).toEqual([{ index: 0, distance: 0 }]);
      expect(indexOf(at(5, 350)).within(at(5, -730), 0)).toEqual([{ index: 0, distance: 0 }]);
    });

    test('a cap is wider than its radius over the cosine of its latitude', () => {
      expect(indexOf(at(81.3, 29.5)).within(at(80, 0), 555_975)).toEqual([near(0, 545_448.216)]);
    });

    test('a radius past the antipode holds everything', () => {
      expect(rowsOf(indexOf(at(0, 10), at(0, 120), at(0, 180)).within(at(0, 0), 30e6))).toEqual([0, 1, 2]);
    });

    test('tells apart places that float32 would not', () => {
      expect(indexOf(at(0, 151.200001), at(0, 151.200006)).first(at(0, 151.200004)).index).toBe(1);
    });

    test('boxes cross 180°, however they are written', () => {
      const { inBox } = indexOf(...[175, -175, 0, 180, -180].map((lon) => at(0, lon)));
      expect(inBox([170, -10, -170, 10])).toEqual([0, 1, 3, 4]);
      expect(inBox([160, -10, 200, 10])).toEqual([0, 1, 3, 4]);
      expect(inBox([-200, -10, 200, 10])).toEqual([0, 1, 2, 3, 4]);
      expect(inBox([170, -10, 180, 10])).toEqual([0, 3, 4]);
      expect(inBox([180, 0, 180, 0])).toEqual([3, 4]);
    });

    test('equal distances around a pole come in row order', () => {
      const places = [...times(3000, (i) => at(89.99, i * 0.12 - 180)), ...others];
      const index = GeoIndex.from(places, { engine });
      const ranked = rankAll(places, at(90, 0), haversine);
      for (const k of [1, 10, 25, 1500]) expect(index.nearest(at(90, 0), { k })).toEqual(select(ranked, { k }));
    });
  });

  test.each([
    ['one spot', () => at(48, 2)],
    ['a sorted grid', (i) => at(Math.floor(i / 250) / 10, (i % 250) / 10)],
    ['one meridian', (i) => at(i / 1000, 2)],
  ])('50,000 rows on %s', (_, place) => {
    const places = times(50_000, place);
    let visits = 0;
    const found = GeoIndex.from(places, { engine }).nearest(at(10, 3), { k: 3, filter: () => ++visits > 0 });
    expect(found).toEqual(rankAll(places, at(10, 3), haversine).slice(0, 3));
    if (engine === 'kd-tree') expect(visits).toBeLessThan(2000);
  });

  test('inBox agrees with brute force, with edges on stored places', () => {
    const wrap = (lon) => (lon > 180 ? lon - 360 : lon);
    const shapes = fc.constantFrom(...Object.keys(placeShapes));
    const sizes = fc.constantFrom(0, 1, 32, 33, 400);
    const property = fc.property(shapes, sizes, fc.constantFrom(1, 32), fc.integer(), (shape, size, leafSize, seed) => {
      const random = seeded(seed);
      const places = times(size, placeShapes[shape](random).next);
      const index = GeoIndex.load(GeoIndex.from(places, { engine, leafSize }).save());
      const corners = [places, places, [anywhere(random)], [at(90, 180), at(-90, -180)]];
      for (let i = 0; i < 5; i++) {
        const [a, b] = times(2, () => pick(random, pick(random, corners)) ?? at(0, 0));
        const [west, south, east, north] = [wrap(a.lon), Math.min(a.lat, b.lat), wrap(b.lon), Math.max(a.lat, b.lat)];
        const spans = (lon) => (west <= east ? lon >= west && lon <= east : lon >= west || lon <= east);
        const holds = ({ lat, lon }) =>
          lat >= south && lat <= north && (spans(wrap(lon)) || (Math.abs(lon) === 180 && spans(-lon)));
        expect(index.inBox([west, south, east, north])).toEqual([...places.keys()].filter((row) => holds(places[row])));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test('keeps its own copy of the places', () => {
  const columns = { lat: Float64Array.of(1, 2), lon: Float64Array.of(3, 350) };
  const index = GeoIndex.from(columns);
  expect([...columns.lon]).toEqual([3, 350]);
  columns.lat.fill(80);
  expect(index.inBox([-20, 0, 20, 5])).toEqual([0, 1]);
});

const index = GeoIndex.from([at(0, 0)]);
test.each([
  [/Row 1: latitude 91 .*swapped/, () => GeoIndex.from([at(0, 0), at(91, 0)])],
  [/Row 1: longitude NaN/, () => GeoIndex.from({ lat: [0, 0], lon: [0, Number.NaN] })],
  [/Row 0: longitude 361/, () => GeoIndex.from([at(0, 361)])],
  [/Row 0: longitude -181/, () => GeoIndex.from([at(0, -181)])],
  [/Row 0: latitude "48"/, () => GeoIndex.from([at('48', 2)])],
  [/Row 0: latitude null/, () => GeoIndex.from({ lat: [null], lon: [2] })],
  [/Row 0: longitude undefined/, () => GeoIndex.from([{ lat: 1, long: 2 }])],
  [/Row 0 is a list.*lat, lon/, () => GeoIndex.from([[2, 48]])],
  [/Row 0 is null/, () => GeoIndex.from([null])],
  [/2 latitudes but 1 longitudes/, () => GeoIndex.from({ lat: [0, 1], lon: [0] })],
  [/Give places as a list/, () => GeoIndex.from(undefined)],
  [/Unknown engine "rtree".*kd-tree/, () => GeoIndex.from([], { engine: 'rtree' })],
  [/The point: longitude Infinity/, () => index.nearest(at(0, Infinity))],
  [/The point: latitude NaN/, () => GeoIndex.from([]).nearest(at(Number.NaN, 0))],
  [/Query 1: latitude -90.1/, () => index.nearestMany([at(0, 0), at(-90.1, 0)])],
  [/Give places as a list/, () => index.nearestMany(at(0, 0))],
  [/four finite numbers.*\[0, 0, 1\]/, () => index.inBox([0, 0, 1])],
  [/four finite numbers/, () => index.inBox(new Array(4))],
  [/Unknown option "share"/, () => index.save({ share: true })],
  [/south is 5 and north is 1/, () => index.inBox([0, 5, 1, 1])],
  [/latitude 91/, () => haversine(at(0, 0), at(91, 0))],
])('refuses bad input with %s', (message, action) => expectRefusal(action, message));
