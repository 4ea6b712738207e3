import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { BallTree, GeoIndex } from '../../src/index.ts';
import { rankAll, select } from '../support/brute-force.ts';
import { times } from '../support/generators.ts';
import { expectRefusal } from '../support/refusal.ts';
import { chebyshev, spaces } from '../support/spaces.ts';

// What the buffers in test/fixtures hold, at leaf size 4. Users have such files, so they are never written again.
const pairs = times(24, (i) => (i < 18 ? [((i * 37) % 170) - 85, ((i * 101) % 360) - 180] : [10, 20]));
const places = pairs.map(([lat, lon]) => ({ lat, lon }));

describe.each(spaces)('$name', (space) => {
  const points = space.shapes.includes('poles') ? places : pairs;
  const saved = space.build(points, 4).save();

  function expectAnswers(index) {
    for (const query of points) expect(index.nearest(query)).toEqual(select(rankAll(points, query, space.distance)));
  }

  test('loads a file of version 1', () => {
    expectAnswers(space.load(readFileSync(new URL(`../fixtures/${space.name}.v1.bin`, import.meta.url))));
  });

  test('loads from an ArrayBuffer, a shared one, and a Buffer at any offset', () => {
    expectAnswers(space.load(saved.buffer));
    const shared = space.build(points).save({ shared: true }).buffer;
    expect(shared).toBeInstanceOf(SharedArrayBuffer);
    expectAnswers(space.load(shared));
    for (const offset of [3, 8])
      expectAnswers(space.load(Buffer.concat([Buffer.alloc(offset), saved]).subarray(offset)));
  });

  test('saves the same bytes after loading', () => {
    expect(Buffer.compare(space.load(saved).save(), saved)).toBe(0);
  });

  test('refuses a truncated, foreign or newer buffer', () => {
    for (const length of [8, 31, 32, 100, saved.length - 8, saved.length - 1]) {
      expectRefusal(() => space.load(saved.slice(0, length)), /truncated|cut short/i);
    }
    expectRefusal(() => space.load(new Uint8Array(0)), /not a saved|truncated/i);
    expectRefusal(() => space.load(Buffer.from('lat,lon\n'.repeat(20))), /not a saved/i);
    expectRefusal(() => space.load('index.bin'), /Uint8Array.*"index.bin"/);
    expectRefusal(() => space.load(saved.with(8, 2)), /version 2/);
  });

  test('refuses a buffer in which any one byte is damaged', () => {
    expectRefusal(() => space.load(saved.with(8, 0)), /damaged/);
    for (let at = 0; at < saved.length; at += at < 40 ? 1 : 13) {
      expectRefusal(() => space.load(saved.with(at, saved[at] ^ 0x10)), /saved/i);
    }
  });
});

test('refuses the other kind of index, and another metric', () => {
  expectRefusal(() => GeoIndex.load(BallTree.from(pairs).save()), /BallTree/);
  expectRefusal(() => BallTree.load(GeoIndex.from(places).save()), /GeoIndex/);
  expectRefusal(() => BallTree.load(BallTree.from(pairs, { metric: chebyshev }).save()), /same function/);
  expectRefusal(() => BallTree.load(BallTree.from(pairs).save(), { metric: 'cosine' }), /euclidean metric/);
});
