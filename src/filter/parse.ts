// CQL2 text, by recursive descent.
//
//   either    = both { OR both }
//   both      = factor { AND factor }
//   factor    = NOT factor | ( either ) | A_…( array , array ) | spatial | TRUE | FALSE | operand predicate
//   spatial   = S_INTERSECTS( geometry , shape ), in either order, where a shape is WKT or BBOX( numbers )
//   predicate = comparison operand | IS [NOT] NULL | [NOT] ( IN list | LIKE operand | BETWEEN operand AND operand )
//   operand   = property | query.name | text | number | TRUE | FALSE | function( operand )
//   function  = CASEI | ACCENTI | DATE | TIMESTAMP, of which the first two may hold each other

import { formatCount } from '../core/counts.ts';
import { InputError, show } from '../core/errors.ts';
import { type Box, splitBox } from '../geo/box.ts';
import { countVertices, type GeoJsonGeometry, shapeFault } from '../shape/geometry.ts';
import { Shape } from '../shape/shape.ts';
import { parseWkt } from '../shape/wkt.ts';
import { Filter } from './filter.ts';
import { isFold } from './fold.ts';
import { hasAnyOne } from './like.ts';
import { FILTER_LIMITS } from './limits.ts';
import { faultAt, type Token, tokensOf, tooLong } from './tokens.ts';
import { type Comparison, type Condition, joined, type Operand } from './tree.ts';
import { instantOf, type Lens, type Scalar } from './values.ts';

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>='];
const RESERVED = ['AND', 'OR', 'NOT', 'IN', 'LIKE', 'BETWEEN', 'IS', 'NULL'];
const TIMES = { DATE: "DATE('2024-05-31')", TIMESTAMP: "TIMESTAMP('2024-05-31T12:00:00Z')" };
const LENSES = ['CASEI', 'ACCENTI', 'DATE', 'TIMESTAMP'];
const MIRRORED: Record<Comparison, Comparison> = { '=': '=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };
const QUERY = 'query.';
const SPATIAL_CURE =
  'Write S_INTERSECTS(geometry, POLYGON((LON LAT, …))) or S_INTERSECTS(geometry, BBOX(WEST, SOUTH, EAST, NORTH))';

type ListTest = 'contains' | 'containedBy' | 'overlaps';
/** The tests that each operator stands for: with the property first, and with the list first. */
const ARRAY_OPERATORS = new Map<string, ListTest[][]>([
  ['A_CONTAINS', [['contains'], ['containedBy']]],
  ['A_CONTAINEDBY', [['containedBy'], ['contains']]],
  ['A_OVERLAPS', [['overlaps'], ['overlaps']]],
  ['A_EQUALS', [0, 1].map(() => ['contains', 'containedBy'])],
]);

/** An operand as it was written. */
type Placed = Operand & { token: Token; lens?: Lens };

const operandOf = (token: Token, value?: Scalar, property?: string): Placed => ({
  token,
  value,
  property,
  lens: undefined,
});
const not = (part: Condition): Condition => ({ type: 'not', part });

/** The lens of a condition, given those of two operands that `checkPair` has passed. */
const both = (one?: Lens, other?: Lens): Lens | undefined =>
  one && other && one !== other ? 'ACCENTI CASEI' : (one ?? other);

function compare(subject: Placed, comparison: Comparison | '<>', other: Placed): Condition {
  if (comparison === '<>') return not(compare(subject, '=', other));
  if (subject.property === undefined && other.property !== undefined)
    return compare(other, MIRRORED[comparison], subject);
  return { type: 'compare', subject, comparison, other, lens: both(subject.lens, other.lens) };
}

class Parser {
  private position = 0;
  private conditions = 0;
  private geometries = 0;
  private vertices = 0;
  private readonly slowPatterns: string[] = [];

  constructor(private readonly tokens: Token[]) {}

  whole(): Condition {
    const condition = this.either(0);
    if (this.next.kind !== 'end') throw this.unexpected('AND, OR or the end');
    return condition;
  }

  private either(depth: number): Condition {
    return joined(
      'or',
      this.series('OR', () =>
        joined(
          'and',
          this.series('AND', () => this.factor(depth)),
        ),
      ),
    );
  }

  private factor(depth: number): Condition {
    const { at, value } = this.next;
    if (depth > FILTER_LIMITS.depth) throw faultAt(at, `it nests past ${FILTER_LIMITS.depth} levels`, 'Flatten it');
    if (this.take('NOT')) return not(this.factor(depth + 1));
    if (this.take('(')) {
      const inner = this.either(depth + 1);
      if (!this.take(')')) throw this.unexpected(`AND, OR or a ) for the ( at character ${at + 1}`);
      return inner;
    }
    if (++this.conditions > FILTER_LIMITS.conditions) {
      throw faultAt(at, `it has over ${FILTER_LIMITS.conditions} conditions`, 'Write a run of ORs as one IN (…)');
    }
    if (this.isCall() && value === 'S_INTERSECTS') return this.spatialCondition();
    if (this.isCall() && value.startsWith('S_')) throw faultAt(at, `${value} is not supported`, SPATIAL_CURE);
    const operators = this.isCall() && ARRAY_OPERATORS.get(value);
    return operators ? this.arrayCondition(operators) : this.predicate(this.operand());
  }

  private predicate(subject: Placed): Condition {
    const { kind, value } = this.next;
    if (kind === 'symbol' && COMPARISONS.includes(value)) {
      this.position++;
      return compare(subject, value as Comparison, this.counterpart(subject));
    }
    const isNullTest = this.take('IS');
    const isNegated = this.take('NOT');
    if (isNullTest) this.expect('NULL');
    const condition: Condition | undefined = isNullTest ? { type: 'null', subject } : this.wordPredicate(subject);
    if (condition) return isNegated ? not(condition) : condition;
    if (isNegated) throw this.unexpected('IN, LIKE or BETWEEN');
    if (typeof subject.value === 'boolean') return { type: 'constant', value: subject.value };
    if (value === 'ILIKE') throw faultAt(this.next.at, 'ILIKE is not CQL2', "Write CASEI(name) LIKE 'san%'");
    const cure = 'Write a comparison, as in open = TRUE, and put a name with spaces in "double quotes"';
    throw this.unexpected('=, <>, <, <=, >, >=, IN, LIKE, BETWEEN or IS', cure);
  }

  private wordPredicate(subject: Placed): Condition | undefined {
    if (this.take('IN')) {
      const list = this.list();
      const lensed = [subject, ...list].find(({ lens }) => lens) ?? subject;
      for (const member of [subject, ...list]) checkPair(lensed, member);
      const lens = list.reduce((lens, member) => both(lens, member.lens), subject.lens);
      return { type: 'in', subject, values: list.map(({ value }) => value as Scalar), lens };
    }
    if (this.take('BETWEEN')) {
      const low = this.counterpart(subject);
      this.expect('AND');
      return joined('and', [compare(subject, '>=', low), compare(subject, '<=', this.counterpart(subject))]);
    }
    if (!this.take('LIKE')) return undefined;
    const pattern = this.literal();
    const { at } = pattern.token;
    if (typeof pattern.value !== 'string' || isTime(pattern) || isTime(subject)) {
      throw faultAt(at, 'LIKE compares text', "Give it a pattern such as 'San%'");
    }
    if (pattern.value.length > FILTER_LIMITS.pattern) {
      throw faultAt(at, `the pattern is longer than ${FILTER_LIMITS.pattern} characters`, 'Shorten it');
    }
    if (hasAnyOne(pattern.value)) this.countSlow(pattern.value, at);
    return { type: 'like', subject, pattern: pattern.value, lens: both(subject.lens, pattern.lens) };
  }

  private countSlow(pattern: string, at: number): void {
    const { slowPatterns, slowCharacters } = FILTER_LIMITS;
    if (this.slowPatterns.push(pattern) <= slowPatterns && this.slowPatterns.join('').length <= slowCharacters) return;
    const cause = `it has over ${slowPatterns} patterns with _, or over ${slowCharacters} characters of them`;
    throw faultAt(at, cause, 'Write \\_ for an underscore itself, or use fewer');
  }

  private arrayCondition([propertyFirst, listFirst]: ListTest[][]): Condition {
    const { at, value: name } = this.next;
    this.position += 2;
    const side = () => (this.next.source === '(' ? this.list() : [this.operand()]);
    const first = side();
    this.expect(',');
    const second = side();
    this.expect(')');
    const isPropertyFirst = (first[0]?.property ?? first[0]?.query) !== undefined;
    const [[subject], list] = isPropertyFirst ? [first, second] : [second, first];
    if (
      (subject?.property ?? subject?.query) === undefined ||
      subject.lens ||
      list.some(({ value, lens }) => value === undefined || lens)
    ) {
      throw faultAt(at, `${name} takes a property and a list of plain values`, `Write ${name}(tags, ('a', 'b'))`);
    }
    const values = list.map(({ value }) => value as Scalar);
    return joined(
      'and',
      (isPropertyFirst ? propertyFirst : listFirst).map((type) => ({ type, subject, values })),
    );
  }

  private spatialCondition(): Condition {
    const { at } = this.next;
    this.position += 2;
    const isNameFirst = this.takeGeometryName();
    if (isNameFirst) this.expect(',');
    const geometry = this.geometry();
    if (!isNameFirst && !(this.take(',') && this.takeGeometryName()))
      throw this.unexpected('the name geometry', SPATIAL_CURE);
    this.expect(')');
    this.vertices += countVertices(geometry);
    const { geometries, vertices } = FILTER_LIMITS;
    if (++this.geometries > geometries)
      throw faultAt(at, `it has over ${geometries} geometries`, 'Join them in a MULTIPOLYGON');
    if (this.vertices > vertices)
      throw faultAt(at, `its geometries have over ${formatCount(vertices)} vertices`, 'Simplify them');
    return { type: 'intersects', geometry };
  }

  private takeGeometryName(): boolean {
    const { kind, value } = this.next;
    const isThere = (kind === 'word' || kind === 'quoted') && /^geom(etry)?$/i.test(value);
    if (isThere) this.position++;
    return isThere;
  }

  private geometry(): GeoJsonGeometry {
    const { kind, value, source, at } = this.next;
    const isBox = this.isCall() && value === 'BBOX';
    if (kind !== 'geometry' && !isBox) throw this.unexpected('geometry and a shape, with no quotes', SPATIAL_CURE);
    this.position++;
    const numbers = isBox ? this.list().map(({ value }) => value) : [];
    let fault: string | undefined;
    try {
      // The third and the sixth of six numbers are heights.
      const box = numbers.length === 6 ? numbers.filter((_, axis) => axis % 3 < 2) : numbers;
      const { geometry } = isBox ? Shape.ofBoxes(splitBox(box as unknown as Box)) : parseWkt(source);
      fault = shapeFault(geometry);
      if (fault === undefined) return geometry as GeoJsonGeometry;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      fault = error.message.replace(/\.$/, '');
    }
    throw new InputError(`The filter, in the geometry at character ${at + 1}: ${fault}.`);
  }

  private list(): Placed[] {
    const { at } = this.next;
    if (!this.take('(')) throw this.unexpected('a list', "Write it in parentheses, as in ('a', 'b')");
    if (this.take(')')) return [];
    const members = this.series(',', () => this.literal());
    if (members.length > FILTER_LIMITS.list) {
      throw faultAt(at, `the list has over ${FILTER_LIMITS.list} values`, 'Split it over several queries');
    }
    if (!this.take(')')) throw this.unexpected('a comma or a )');
    return members;
  }

  private literal(): Placed {
    const operand = this.operand();
    if (operand.property !== undefined) throw notText(operand, '');
    if (operand.query !== undefined) {
      throw faultAt(operand.token.at, 'a list or a pattern takes plain values only', 'Compare with = and join by OR');
    }
    return operand;
  }

  /** `country = "FR"` is valid CQL2 that compares two properties, which is hardly ever what was meant. */
  private counterpart(subject: Placed): Placed {
    const operand = this.operand();
    if (operand.token.kind === 'quoted' && subject.property !== undefined && subject.token.kind !== 'quoted') {
      throw notText(operand, ', or put both names in double quotes to compare two properties');
    }
    checkPair(subject, operand);
    checkPair(operand, subject);
    return operand;
  }

  private operand(depth = 0): Placed {
    if (!this.isCall()) return this.atom();
    const { at, value: name, source } = this.next;
    if (!LENSES.includes(name)) {
      const known = [...LENSES, ...ARRAY_OPERATORS.keys(), 'S_INTERSECTS'].join(', ');
      throw faultAt(at, `there is no function ${show(source)} for a value`, `The functions are ${known}`);
    }
    if (depth > FILTER_LIMITS.depth) throw faultAt(at, `it nests past ${FILTER_LIMITS.depth} levels`, 'Flatten it');
    this.position += 2;
    const operand = this.operand(depth + 1);
    if (operand.lens && !(isFold(name) && isFold(operand.lens))) {
      throw faultAt(at, `${name} can't hold ${operand.lens}`, 'Only CASEI and ACCENTI go inside each other');
    }
    operand.lens = both(operand.lens, name as Lens);
    checkPair(operand, operand);
    this.expect(')');
    return operand;
  }

  private atom(): Placed {
    const token = this.next;
    const { kind, value, source } = token;
    if (kind === 'word' && value === 'NULL') {
      throw faultAt(token.at, 'nothing equals NULL', 'Write IS NULL or IS NOT NULL');
    }
    if (kind === 'geometry') throw this.unexpected('a property or a value', SPATIAL_CURE);
    if (kind === 'symbol' || kind === 'end' || (kind === 'word' && RESERVED.includes(value))) {
      const cure = kind === 'word' ? `If it is a property, write "${source}"` : undefined;
      throw this.unexpected('a property or a value', cure);
    }
    this.position++;
    if (kind === 'text') return operandOf(token, value);
    if (kind === 'number') return operandOf(token, Number(source));
    if (kind === 'word' && (value === 'TRUE' || value === 'FALSE')) return operandOf(token, value === 'TRUE');
    if (kind === 'word' && source.startsWith(QUERY)) return { ...operandOf(token), query: this.queryName(token) };
    return operandOf(token, undefined, kind === 'word' ? source : value);
  }

  private queryName({ source, at }: Token): string {
    if (source !== QUERY) return source.slice(QUERY.length);
    if (this.next.kind === 'quoted') return this.tokens[this.position++].value;
    throw faultAt(at, 'query. names no cell', 'Write query.kind, or query."Sale Price" for a name with spaces');
  }

  private series<Part>(separator: string, part: () => Part): Part[] {
    const parts = [part()];
    while (this.take(separator)) parts.push(part());
    return parts;
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  private isCall(): boolean {
    const { kind, value } = this.next;
    return kind === 'word' && !RESERVED.includes(value) && this.tokens[this.position + 1].source === '(';
  }

  private take(wanted: string): boolean {
    const { kind, value } = this.next;
    const isThere = value === wanted && (kind === 'word' || kind === 'symbol');
    if (isThere) this.position++;
    return isThere;
  }

  private expect(wanted: string): void {
    if (!this.take(wanted)) throw this.unexpected(wanted === ',' ? 'a comma' : wanted);
  }

  private unexpected(expected: string, cure = "A filter reads like country = 'FR' AND population >= 10000") {
    const { kind, source, at } = this.next;
    return faultAt(at, `expected ${expected}, but ${kind === 'end' ? 'it ends' : `found ${show(source)}`}`, cure);
  }
}

const isTime = ({ lens }: Placed) => lens === 'DATE' || lens === 'TIMESTAMP';

function notText({ token, property = '' }: Placed, otherwise: string): InputError {
  const text = `'${property.replaceAll("'", "''")}'`;
  return faultAt(token.at, `${token.source} names a property`, `Write text in single quotes, as ${text}${otherwise}`);
}

/** Throws unless `other` can be seen through the lens of `one`. */
function checkPair({ lens }: Placed, other: Placed): void {
  const { at, source } = other.token;
  if (lens && other.lens && lens !== other.lens && !(isFold(lens) && isFold(other.lens))) {
    throw faultAt(at, `${lens} is compared with ${other.lens}`, 'Use one of them throughout the condition');
  }
  if (lens && !isFold(lens) && other.value !== undefined && Number.isNaN(instantOf(other.value))) {
    throw faultAt(at, `${source} is not a date or time in ISO form`, `Write it like ${TIMES[lens]}`);
  }
}

/**
 * A filter from CQL2 text.
 * @example parseFilter("country = 'FR' AND population >= 10000").test({ country: 'FR', population: 2e6 })
 */
export function parseFilter(text: string): Filter {
  if (typeof text !== 'string') throw new InputError(`The filter is ${show(text)}. Give it as CQL2 text.`);
  const most = /S_INTERSECTS/i.test(text) ? FILTER_LIMITS.lengthWithGeometries : FILTER_LIMITS.length;
  if (text.length > most) throw tooLong(text.length, most);
  return new Filter(new Parser(tokensOf(text)).whole());
}
