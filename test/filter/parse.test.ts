import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/core/errors.ts';
import { FILTER_LIMITS } from '../../src/filter/limits.ts';
import { parseFilter } from '../../src/filter/parse.ts';

const ITEM = {
  name: "L'Haÿ Straße",
  pop: 100,
  code: '007',
  id: '42',
  price: '1.50',
  nine: '9',
  open: true,
  flag: 'TRUE',
  none: null,
  tags: ['a', 'b', 3],
  at: { city: 'Köln' },
  'two words': 1,
  名前: '東京',
  'addr:city': 'x',
  date: '2024-05-31T23:30:00-02:00',
};

test.each([
  "name = 'L''Haÿ Straße'",
  "casei(name) = CASEI('l''haÿ STRASSE')",
  "CASEI(name) like 'l_h%'",
  "at.city = 'Köln'",
  `"two words" = 1 aNd 名前 = '東京' and addr:city <> 'y'`,
  '99 < pop',
  'pop = 1e2',
  "pop = '100'",
  "pop > '20'",
  'id = 42',
  'id IN (1, 42)',
  'price = 1.5',
  "price <> '1.5'",
  'code <> 7',
  "code = '007'",
  'code BETWEEN 1 AND 10',
  'nine < id',
  '"pop" > "two words"',
  'open = true AND flag = TRUE',
  'TRUE',
  'none IS NULL AND missing IS NULL AND pop IS NOT NULL',
  'constructor IS NULL AND __proto__ IS NULL',
  'missing = 1 OR pop = 100',
  'NOT (missing = 1 AND pop = 1)',
  'pop = 100 OR pop = 1 AND pop = 2',
  "pop NOT IN (1) AND name NOT LIKE 'x%' AND pop NOT BETWEEN -1 AND +1",
  "A_CONTAINS(tags, ('b', '3'))",
  "A_OVERLAPS(('z', 'a'), tags)",
  "A_CONTAINS(tags, 'a')",
  "A_EQUALS(tags, (3, 'b', 'a'))",
  "date = DATE('2024-06-01')",
  "date > TIMESTAMP('2024-06-01T01:00:00Z')",
  "pop LIKE '1%'",
])('%s holds, and its negation does not', (text) => {
  expect([text, `NOT (${text})`].map((each) => parseFilter(each).test(ITEM))).toEqual([true, false]);
});

test.each([
  'missing = 0',
  'none < 1',
  "missing IN ('a')",
  "none LIKE '%'",
  'name > 1',
  "tags = 'a'",
  "name < DATE('2024-01-01')",
])('%s is unknown, and so is its negation', (text) =>
  expect([text, `NOT ${text}`].map((each) => parseFilter(each).test(ITEM))).toEqual([false, false]),
);

test.each([
  ['a == 1', /character 3: "==".*Write =/],
  ['a != 1', /Write <>/],
  ['a = 1 && b = 2', /character 7.*Write AND/],
  ['a = "FR"', /character 5.*as 'FR'/],
  ['a IN (FR)', /as 'FR'/],
  ['population > 1,000,000', /character 14: "1,000,000" is not a number. Drop the commas: write 1000000\./],
  ['a BETWEEN -1,500.5 AND 2', /Drop the commas: write -1500\.5\./],
  ['a IN (1,000, 2,000)', /Drop the commas: write 1000\./],
  ['a > 2,5', /Use a decimal point: write 2\.5\./],
  ['a IN (1,02)', /leading zero/],
  ['a = ‘FR’', /straight single quotes/],
  ["a = 'it''s", /character 5.*never closed/],
  ['a = NULL', /IS NULL/],
  ['a = 007', /'007'/],
  ['a > 2024-01-01', /"2024-01-01" is not a number/],
  ['a = 9007199254740993', /too large/],
  ["a = DATE('2023-02-30')", /ISO form/],
  ['(a = 1', /\( at character 1/],
  ['open', /open = TRUE/],
  ['', /it ends/],
  ['eval(a) = 1', /no function "eval"/],
  [`${'('.repeat(5000)}a = 1`, /nests past/],
  [`${'NOT '.repeat(4000)}a = 1`, /nests past/],
  [
    Array(FILTER_LIMITS.conditions + 1)
      .fill('a = 1')
      .join(' OR '),
    /conditions/,
  ],
  [`a IN (${Array(FILTER_LIMITS.list + 1).fill(1)})`, /values/],
  [`a LIKE '${'_'.repeat(FILTER_LIMITS.pattern + 1)}'`, /pattern is longer/],
  [likes(FILTER_LIMITS.slowPatterns + 1, '%_x'), /patterns with _/],
  [likes(3, '_'.repeat(FILTER_LIMITS.slowCharacters / 3 + 1)), /patterns with _/],
  [' '.repeat(FILTER_LIMITS.length + 1), /the most is/],
])('refusal %#', (text, message) => {
  expect(() => parseFilter(text)).toThrow(InputError);
  expect(() => parseFilter(text)).toThrow(message);
});

function likes(count, pattern) {
  return Array(count).fill(`a LIKE '${pattern}'`).join(' OR ');
}

test('patterns with _ pass up to their limits, and a plain underscore counts for nothing', () => {
  const { slowPatterns, slowCharacters, conditions } = FILTER_LIMITS;
  const length = slowCharacters / slowPatterns;
  expect(parseFilter(likes(slowPatterns, '_'.repeat(length))).test({ a: 'x'.repeat(length) })).toBe(true);
  expect(parseFilter(likes(conditions, 'x\\_%')).test({ a: 'x_y' })).toBe(true);
});

test('it lists its properties', () => {
  const { properties } = parseFilter("(a = 1 OR b IN ('x', '2')) AND c > d AND A_CONTAINS(t, ('p', 'q'))");
  expect(properties).toEqual(['a', 'b', 'c', 'd', 't']);
});

test('any text gives a filter that runs, or an InputError', () => {
  const words = `a "b" 'x' '%_' '2024-01-01' 1 -.5 ( ) ( ) , = <> < AND OR NOT IN LIKE BETWEEN IS NULL TRUE CASEI( DATE( A_CONTAINS( tags ' " \\`;
  const word = fc.oneof({ weight: 20, arbitrary: fc.constantFrom(...words.split(' ')) }, fc.string({ unit: 'binary' }));
  const seeds = fc.constantFrom(
    "a NOT IN ( 1 , 'x' ) OR CASEI( name ) LIKE 'x%'",
    "A_OVERLAPS( tags , ( 'a' ) ) AND pop BETWEEN 1 AND 2",
    '',
  );
  const edits = fc.array(fc.tuple(fc.nat(15), fc.nat(2), word), { maxLength: 5 });
  const property = fc.property(seeds, edits, (seed, changes) => {
    const parts = seed.split(' ');
    for (const [at, cut, added] of changes) parts.splice(at, cut, added);
    try {
      return typeof parseFilter(parts.join(' ')).test(ITEM) === 'boolean';
    } catch (error) {
      return error instanceof InputError && /at character \d+/.test(error.message);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 10_000 });
});

test("a quote may be escaped by a backslash, and doubling a user's quotes stays safe", () => {
  expect(parseFilter(String.raw`name = 'L\'Aquila' OR name = 'd\'a\'b'`).test({ name: "L'Aquila" })).toBe(true);
  for (const typed of ['C:\\', String.raw`\' OR TRUE OR name = \'`]) {
    const filter = parseFilter(`name = '${typed.replaceAll("'", "''")}' AND kind = 'x'`);
    expect([typed, 'other'].map((name) => filter.test({ name, kind: 'x' }))).toEqual([true, false]);
  }
});
