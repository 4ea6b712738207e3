import { getManyValues, none } from 'stream-chain/core';
import { jsonParser, type Token } from 'stream-json/core/parser.js';
import { formatCount } from '../../../core/counts.ts';
import { type Json, type JsonObject, setMember } from '../../../core/json.ts';
import { exactNumber } from '../values.ts';

export const MOST_DEPTH = 100;
const TOO_DEEP = `it is nested over the limit of ${MOST_DEPTH} levels`;
/** The most JSON text that is held before a record comes out of it. */
export const MOST_RECORD_CHARS = 32_000_000;
export const tooLarge = (limit = MOST_RECORD_CHARS) => `a record is over the limit of ${formatCount(limit)} characters`;

/** The most positions, rings and arcs that are held before a record comes out of them. */
export const MOST_LISTS = 20_000_000;
export const TOO_MANY_LISTS = `a record is over the limit of ${formatCount(MOST_LISTS)} positions. Simplify or split it`;

/** Objects whose `id` was written as a number that a double can't hold. */
export const withUnsafeId = new WeakSet<JsonObject>();

/** Builds values from JSON text as it arrives. A container joins its parent when it opens, so a part can be read early. */
export class ValueBuilder {
  /** The top-level values. */
  readonly values: Json[] = [];
  /** The containers still open, outermost first, starting with `values`. */
  readonly open: (Json[] | JsonObject)[] = [this.values];
  readonly #tokenize = jsonParser({ streamValues: false, jsonStreaming: true, maxPackedLength: MOST_RECORD_CHARS });
  #key = '';

  constructor(private readonly readNumber = exactNumber) {}

  /** Takes more text, or nothing at the end. Throws a SyntaxError whose message is fit to show. */
  write(text?: string): void {
    for (const token of this.#tokens(text)) {
      switch (token.name) {
        case 'keyValue':
          this.#key = token.value;
          break;
        case 'startObject':
          this.#start({});
          break;
        case 'startArray':
          this.#start([]);
          break;
        case 'endObject':
        case 'endArray':
          this.open.pop();
          break;
        case 'numberValue':
          this.#addNumber(token.value);
          break;
        default:
          if ('value' in token) this.#add(token.value);
      }
    }
  }

  /**
   * Takes more items of the open list, each after its comma, when the text so far ends with an item's closing bracket.
   * Takes nothing and returns false unless they are whole, and are just what `write` would have built.
   */
  writeItems(text: string): boolean {
    let items: Json[];
    try {
      items = JSON.parse(`[null${text}]`);
    } catch {
      return false;
    }
    if (!isFaithful(items, this.open.length - 2)) return false;
    for (let i = 1; i < items.length; i++) this.#add(items[i]);
    return true;
  }

  #tokens(text: string | undefined): Token[] {
    try {
      // The library's types leave out the marker that ends the text.
      const tokens = this.#tokenize(text ?? (none as never));
      return tokens === none ? [] : getManyValues(tokens);
    } catch (error) {
      const { message } = error as Error;
      if (error instanceof RangeError) throw new SyntaxError(/depth/i.test(message) ? TOO_DEEP : tooLarge());
      const cause =
        text === undefined ? 'it ends too early' : message.replace(/^Parser (cannot parse input:|has) /, '');
      throw new SyntaxError(`it is not valid JSON (${cause})`);
    }
  }

  #start(container: Json[] | JsonObject): void {
    if (this.open.length > MOST_DEPTH) throw new SyntaxError(TOO_DEEP);
    this.#add(container);
    this.open.push(container);
  }

  #addNumber(text: string): void {
    const value = this.readNumber(text);
    const parent = this.open[this.open.length - 1];
    if (typeof value === 'string' && this.#key === 'id' && !Array.isArray(parent)) withUnsafeId.add(parent);
    this.#add(value);
  }

  #add(value: Json): void {
    const parent = this.open[this.open.length - 1];
    if (Array.isArray(parent)) parent.push(value);
    else setMember(parent, this.#key, value);
  }
}

/** Whether `JSON.parse` can't have lost anything in making this value, and it is within the depth limit. */
function isFaithful(value: Json, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return true;
  if (depth >= MOST_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isFaithful(item, depth + 1));
  for (const key in value) if (!isFaithful(value[key], depth + 1)) return false;
  return true;
}

/** One whole value, as `ValueBuilder` would build it. Throws a SyntaxError whose message is fit to show. */
export function parseValue(text: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    throw new SyntaxError('it is not valid JSON');
  }
  if (isFaithful(value, 0)) return value;
  const builder = new ValueBuilder();
  builder.write(text);
  builder.write();
  return builder.values[0];
}
