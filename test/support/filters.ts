// Random cells, and random filters that come with an evaluator of their own, written from docs/questions.md.
// In it false, unknown and true are 0, 0.5 and 1.
import { pick, type Random, times } from './generators.ts';

const below = (random: Random, count: number) => Math.floor(count * random());
/** A number as a file spelled it. */
const spelled = (text: string) => ({ spelled: text });

const number = (random) => (below(random, 200) - 50) / 2;
const word = (random) => times(below(random, 4), () => pick(random, [...'abAß_%é'])).join('');
const wide = (random) =>
  times(below(random, 4), () => pick(random, ['a', '東', '😀', '\ud83d', '\ude00', '\uffff', '\0'])).join('');
const numeral = (random) => pick(random, ['', '', '00']) + below(random, 30) + pick(random, ['', '.5', '.50']);
const time = (random) =>
  `2024-03-${10 + below(random, 9)}${pick(random, ['', 'T00:00:00Z', 'T23:59:59.999Z', 'T01:00:00+02:00', 'T12:00:00Z'])}`;
const oneOf =
  (...makers) =>
  (random) =>
    pick(random, makers)(random);
const constant =
  (...values) =>
  (random) =>
    pick(random, values);
const scalar = oneOf(number, word, numeral, constant(true, false, 'true', 'FALSE', 'NA'));

/** Each makes the cells of one property. */
const COLUMNS = {
  number,
  word,
  wide,
  numeral,
  time: oneOf(time, time, time, word),
  long: (random) => 'x'.repeat(97 + below(random, 4)) + word(random),
  few: constant('a', 'A', 1, '1', true, null, [1, 'a']),
  flag: oneOf(number, constant(true, false)),
  zone: (random) => spelled(`${below(random, 20)}.${pick(random, ['1', '10', '0'])}`),
  depth: oneOf(number, number, constant('NA', '-'), (random) => spelled(`${below(random, 20)}.50`)),
  mixed: oneOf(scalar, scalar, constant(null, {}, [1])),
  tags: oneOf(scalar, (random) => times(below(random, 4), () => (random() < 0.1 ? [1] : scalar(random)))),
  at: (random) => ({ city: word(random), deep: { n: number(random) } }),
};
const RARE = { rare: scalar, 'at.city': word, id: oneOf(number, constant(null)) };
const NAMES = [...Object.keys(COLUMNS), ...Object.keys(RARE), 'at.deep.n'];

/** An item's `properties` and `spellings`. Some come in another order, which makes their cells sparse. */
export function randomCells(random: Random) {
  const makers = [
    ...Object.entries(COLUMNS).filter(() => random() < 0.9),
    ...Object.entries(RARE).filter(() => random() < 0.08),
  ];
  const properties = {};
  const spellings = {};
  for (const [name, make] of random() < 0.1 ? makers.reverse() : makers) {
    const cell = make(random);
    properties[name] = cell?.spelled ? Number(cell.spelled) : cell;
    if (cell?.spelled) spellings[name] = cell.spelled;
  }
  return { properties, spellings: Object.keys(spellings).length > 0 ? spellings : undefined };
}

function cellOf({ id, properties, spellings }, name) {
  if (spellings?.[name]) return spelled(spellings[name]);
  const value =
    name in properties ? properties[name] : name.split('.').reduce((outer, key) => outer?.[key], properties);
  return value ?? (name === 'id' ? id : null);
}

const isText = (cell) => typeof cell === 'string';
const isKnown = (cell) => typeof cell !== 'object' || cell?.spelled !== undefined;
const writing = (cell) => cell.spelled ?? cell;
const amount = (cell) => (/^-?\d+(\.\d+)?$/.test(writing(cell)) ? Number(writing(cell)) : Number.NaN);
function meaning(cell) {
  if (/^(true|false)$/i.test(cell)) return /true/i.test(cell);
  return Number.isNaN(amount(cell)) || /^0\d/.test(cell) ? cell : amount(cell);
}
function same(a, b) {
  if (!isKnown(a) || !isKnown(b)) return 0.5;
  const areTexts = (isText(a) || isText(b)) && isText(writing(a)) && isText(writing(b));
  return +(areTexts ? writing(a) === writing(b) : meaning(a) === meaning(b));
}
function less(a, b) {
  if (!isKnown(a) || !isKnown(b)) return 0.5;
  if (isText(a) && isText(b)) return +(a < b);
  return Number.isNaN(amount(a) + amount(b)) ? 0.5 : +(amount(a) < amount(b));
}
const COMPARISONS = {
  '=': same,
  '<>': (a, b) => 1 - same(a, b),
  '<': less,
  '>': (a, b) => less(b, a),
  '<=': (a, b) => 1 - less(b, a),
  '>=': (a, b) => 1 - less(a, b),
};
const fold = (cell) => (isText(cell) ? cell.toUpperCase() : cell);
const instant = (cell) => (isText(cell) && cell.startsWith('2024-') ? Date.parse(cell) : null);
const day = (cell) => instant(cell) && Math.floor(instant(cell) / 864e5);
const literal = (value) => (isText(value) ? `'${value}'` : String(value));

function condition(random: Random, items, name) {
  /** Mostly one that the property has, as a number or as text. */
  const value = () => {
    const cell = [cellOf(pick(random, items), name)].flat()[0] ?? null;
    if (!isKnown(cell) || random() < 0.15) return scalar(random);
    return pick(random, [writing(cell), writing(cell), String(writing(cell)), meaning(cell)]);
  };
  const [one, other] = [value(), value()];
  const values = [one, ...times(pick(random, [0, 1, 2, 40]), value)];
  const list = `(${values.map(literal)})`;
  const [sign, compare] = pick(random, [['=', same], ...Object.entries(COMPARISONS)]);
  const [subject, lens] = random() < 0.2 ? [`CASEI(${name})`, fold] : [name, (cell) => cell];
  const start = String(writing(one)).slice(0, pick(random, [1, 2, 3, 99, 100, 101]));
  const [ending, holds] = pick(random, [
    ['%', (text, start) => text.startsWith(start)],
    ['', (text, start) => text === start],
    ['%5', (text, start) => text.startsWith(start) && text.slice(start.length).endsWith('5')],
  ]);
  const when = time(random).slice(0, 10);
  const onList = (holds) => (cell) => (Array.isArray(cell) || isKnown(cell) ? +holds([cell].flat()) : 0.5);
  const isIn = (members) => (cell) => members.some((member) => same(member, cell) === 1);
  const comparison = [`${subject} ${sign} ${literal(one)}`, (cell) => compare(lens(cell), lens(one))];
  const [text, truth] = pick(random, [
    comparison,
    comparison,
    comparison,
    [
      `${name} BETWEEN ${literal(one)} AND ${literal(other)}`,
      (cell) => 1 - Math.max(less(cell, one), less(other, cell)),
    ],
    [`${subject} IN ${list}`, (cell) => Math.max(...values.map((value) => same(lens(cell), lens(value))))],
    [
      `${subject} LIKE '${start.replace(/[%_]/g, '\\$&')}${ending}'`,
      (cell) => (isKnown(cell) && typeof cell !== 'boolean' ? +holds(String(lens(writing(cell))), lens(start)) : 0.5),
    ],
    [`${name} IS NULL`, (cell) => +(cell === null)],
    [`A_CONTAINS(${name}, ${list})`, onList((members) => values.every(isIn(members)))],
    [`A_OVERLAPS(${name}, ${list})`, onList((members) => values.some(isIn(members)))],
    [`A_CONTAINEDBY(${name}, ${list})`, onList((members) => members.every(isIn(values)))],
    ...(name === 'time' ? [1, 2, 3] : []).flatMap(() => [
      [`time ${sign} DATE('${when}')`, (cell) => compare(day(cell), day(when))],
      [`time ${sign} TIMESTAMP('${when}T00:00:00Z')`, (cell) => compare(instant(cell), instant(when))],
    ]),
  ]);
  return { text, truth: (item) => truth(cellOf(item, name)) };
}

function expression(random: Random, items, names, depth) {
  const choice = depth === 0 ? 0 : random();
  if (choice < 0.45) return condition(random, items, pick(random, names));
  const inner = () => expression(random, items, names, depth - 1);
  if (choice < 0.52) {
    const { text, truth } = inner();
    return { text: `NOT (${text})`, truth: (item) => 1 - truth(item) };
  }
  const [word, join] = choice < 0.76 ? [' AND ', Math.min] : [' OR ', Math.max];
  const parts = times(pick(random, [2, 2, 3]), inner);
  return {
    text: parts.map(({ text }) => `(${text})`).join(word),
    truth: (item) => join(...parts.map(({ truth }) => truth(item))),
  };
}

/** A filter on the cells of `randomCells`, with values that these items have. */
export function randomFilter(random: Random, items) {
  const names = times(pick(random, [1, 2, 20]), () => pick(random, NAMES));
  const { text, truth } = expression(random, items, names, 2);
  return { text, passes: (item) => truth(item) === 1 };
}
