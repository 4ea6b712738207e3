import { expect, test } from 'vitest';
import { parseLongList } from '../../src/http/request/long-list.ts';

function tryParse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
const read = (text) => parseLongList(text, tryParse, () => {});
const list = (memberOf, space = 0) =>
  JSON.stringify(
    Array.from({ length: 20_000 }, (_, i) => memberOf(i)),
    null,
    space,
  );
const points = list((i) => ({ lat: i, lon: -i }));

test.each([
  ['a bare list', points],
  ['members on both sides', `{"k":3,"points":${points},"filter":"},{"}`],
  ['vectors', `{"points":${list((i) => [i, 1, 2])}}`],
  ['indented features', ` { "features" : ${list((i) => ({ geometry: { coordinates: [i, 0] }, id: i }), 2)} }`],
])('reads %s as JSON.parse does', async (_, text) => {
  expect(JSON.stringify(await read(text))).toBe(JSON.stringify(moveListLast(JSON.parse(text))));
});

function moveListLast(value) {
  if (!value.points) return value;
  const { points, ...others } = value;
  return { ...others, points };
}

test.each([
  ['a cut inside text', list(() => '},{'.repeat(9))],
  ['a cut inside a member', `[{"a":${points}}]`],
  ['a cut in a later list', `{"points":[{}],"other":${points}}`],
  ['a nested list', `{"outer":{"points":${points}}}`],
  ['a repeated name', `{"points":${points},"points":[]}`],
  ['a missing end', `{"points":${points}`],
  ['text after the end', `${points},{}`],
])('leaves %s to the other parser', async (_, text) => {
  expect(await read(text)).toBeUndefined();
});
