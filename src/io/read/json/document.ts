import { InputError, optionError, show } from '../../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { checkMemory } from '../../../core/memory.ts';
import { msg, option } from '../../../core/message.ts';
import { occurrences } from '../csv/records.ts';
import { isRecord } from '../values.ts';
import { MOST_SHAPE_CHARS } from '../vertices.ts';
import { NanReplacer, nullForNaN } from './nan.ts';
import type { RecordBatch } from './rows.ts';
import { type FindRun, type RecordRun, RUN_DEPTH } from './runs.ts';
import { MOST_DEPTH, MOST_LISTS, MOST_RECORD_CHARS, TOO_MANY_LISTS, tooLarge, ValueBuilder } from './values.ts';

/** Up to here a document is held whole, and its records are chosen with all of it in view. */
const HELD_CHARS = 1_000_000;
/** The tokenizer names no position, so it is fed by lines: one at a time at first, later this much at a time. */
const STEP_CHARS = 16_384;
const EXACT_LINES = 20_000;
/** From the end of one record to the first key of the next, which is most likely the same between any two. */
const RECORD_START = /^\s*,\s*([[{])\s*(?:"[^"]*")?/;
/** Lists that belong to one Feature or geometry, and so are never a file's records. */
const GEOJSON_PARTS = new Set(['geometry', 'coordinates', 'properties']);

/** The end of a list, where a list of numbers follows it, as one position, ring or arc follows another. */
const BEFORE_NUMBERS = /\](?=\s{0,999},\s{0,999}\[[\s[]{0,999}[-\d])/g;
const NOT_OF_NUMBERS = /[^-+.\deE\s,[\]]|$/g;
const [OPEN_LIST, CLOSE_LIST] = [0x5b, 0x5d];

/** Where the whole lists from `start` on end, going no further than `limit` or the end of the list that holds them. */
function endOfLists(text: string, start: number, limit: number): number {
  let end = start;
  for (let at = start, depth = 0; at < limit && depth >= 0 && depth <= MOST_DEPTH; at++) {
    const code = text.charCodeAt(at);
    if (code === OPEN_LIST) depth++;
    else if (code === CLOSE_LIST && --depth === 0) end = at + 1;
  }
  return end;
}

/** Its `type` may come last, and a topology can't be read until it is whole. */
function mayBeTopology(root: Json | undefined): boolean {
  if (!isObject(root)) return false;
  if (root.type !== undefined) return root.type === 'Topology';
  const { arcs, objects } = root;
  if (Array.isArray(arcs) && Array.isArray(arcs[0]) && Array.isArray(arcs[0][0])) return true;
  return isObject(objects) && Object.values(objects).some((object) => isObject(object) && 'geometries' in object);
}

interface List {
  path: string;
  items: Json[];
  parent?: JsonObject;
}

function listsIn(object: JsonObject, prefix = ''): List[] {
  return Object.entries(object).flatMap(([key, value]): List[] => {
    if (GEOJSON_PARTS.has(key)) return [];
    if (isObject(value)) return listsIn(value, `${prefix}${key}.`);
    return Array.isArray(value) ? [{ path: prefix + key, items: value, parent: object }] : [];
  });
}

/** The records of `{ lat: [1, 2], lon: [3, 4] }`, or of pandas' `{ lat: { 0: 1, 1: 2 }, lon: { 0: 3, 1: 4 } }`. */
function transposed(root: JsonObject): Json[] | undefined {
  const columns = Object.entries(root);
  const keys = Object.keys(columns[0]?.[1] ?? {});
  const isColumn = (column: Json) =>
    isRecord(column) && Object.keys(column).length === keys.length && keys.every((key) => Object.hasOwn(column, key));
  if (columns.length < 2 || !keys.every((key) => /^\d+$/.test(key))) return undefined;
  if (!columns.every(([, column]) => isColumn(column) && !Object.values(column as JsonObject).some(isRecord))) {
    return undefined;
  }
  return keys.map((key) => Object.fromEntries(columns.map(([name, column]) => [name, (column as JsonObject)[key]])));
}

/** The records of `{ a: { lat: 1, lon: 2 }, b: { lat: 3, lon: 4 } }`, each with its key as a first member. */
function keyed(root: JsonObject): Json[] | undefined {
  const records = Object.values(root);
  if (records.length < 2 || !records.every(isObject)) return undefined;
  const [first] = records;
  if (!records.every((record) => Object.keys(record).some((key) => Object.hasOwn(first, key)))) return undefined;
  let name = 'id';
  while (records.some((record) => Object.hasOwn(record, name))) name = name === 'id' ? 'key' : `_${name}`;
  return Object.keys(root).map((key, i) => ({ [name]: key, ...records[i] }));
}

/** Finds the records of a JSON document, and hands them on while the rest is still being read. */
export class JsonDocument {
  readonly #builder = new ValueBuilder();
  readonly #nans = new NanReplacer();
  readonly #name: string;
  readonly #wanted?: string;
  readonly #prefix: string;
  #list?: List;
  #line = 1;
  #count = 0;
  #held = 0;
  /** The lists among what is held that were read in bulk. They mark a shape, which may be far longer than other records. */
  #heldLists = 0;

  /**
   * @param wanted The path of the list to read, where a wrapper holds several.
   * @param prefix What the option `sheet` needs before that path, to reach this document in an archive.
   */
  constructor(name: string, wanted?: string, prefix = '') {
    this.#name = name;
    this.#wanted = wanted;
    this.#prefix = prefix;
  }

  async *batches(chunks: AsyncIterable<string>, findRun: FindRun): AsyncGenerator<RecordBatch | RecordRun> {
    /** What followed the last run. Most often that is a record which the next chunk completes. */
    let rest: string | undefined;
    for await (const chunk of chunks) {
      this.#held += chunk.length;
      const text = rest === undefined ? this.#finishRecord(chunk) : rest + chunk;
      const list = this.#builder.open.length + RUN_DEPTH + 2 < MOST_DEPTH ? this.#list : undefined;
      const run = text && list ? findRun(text, this.#count + list.items.length + 1) : undefined;
      rest = run && text?.slice(run.json.length);
      if (run && list) {
        if (list.items.length > 0) yield this.#drain(list);
        yield this.#pass(run);
      } else if (text) this.#feed(this.#takeItems(text));
      const isLong = this.#held > HELD_CHARS;
      const isTopology = isLong && !this.#list && mayBeTopology(this.#builder.values[0]);
      if (isLong) checkMemory(this.#name);
      if (isLong && !isTopology) this.#list ??= this.#openList();
      const batch = this.#list && this.#drain(this.#list);
      if (batch?.records.length) yield batch;
      if (this.#heldLists > MOST_LISTS) throw this.#refusal(TOO_MANY_LISTS);
      const limit = isTopology || this.#heldLists > 0 ? MOST_SHAPE_CHARS : MOST_RECORD_CHARS;
      if (this.#held > limit) throw this.#refusal(`${tooLarge(limit)}. Save a list of smaller records`);
    }
    if (rest) this.#feed(this.#takeItems(rest));
    this.#write(this.#nans.end(), this.#line);
    this.#write(undefined, this.#line);
    const [root] = this.#builder.values;
    if (!this.#list && isObject(root) && root.type === 'Topology') {
      yield { records: [], lines: [], sequence: false, topology: root };
    } else yield this.#drain(this.#finalList());
  }

  /** Counts a run, which the tokenizer never sees. */
  #pass(run: RecordRun): RecordRun {
    this.#count += run.count;
    this.#line += occurrences(run.json, '\n');
    this.#held = 0;
    return run;
  }

  /**
   * Reads the whole records that `text` starts with by one native call, several times faster than the tokenizer, and
   * returns the text that is left. Where the last one ends is a guess, which only a sound parse confirms.
   */
  #takeItems(text: string): string {
    const [joint, opening] = RECORD_START.exec(text) ?? [];
    const end = joint ? text.lastIndexOf((opening === '{' ? '}' : ']') + joint) + 1 : 0;
    const items = text.slice(0, end);
    if (end === 0 || !this.#builder.writeItems(nullForNaN(items))) return text;
    this.#line += occurrences(items, '\n');
    if (opening === '[' && !this.#list) this.#heldLists += occurrences(items, '[');
    return text.slice(end);
  }

  /**
   * Feeds the tokenizer as far as the bracket that ends a record, and returns the text after it, or else feeds all of
   * the chunk. Until the list of records is known, the outermost open list stands in for it.
   */
  #finishRecord(chunk: string): string | undefined {
    const { open } = this.#builder;
    let start = 0;
    for (const { index } of chunk.matchAll(/[\]}]/g)) {
      if (index > STEP_CHARS) break;
      this.#feed(chunk.slice(start, index));
      const before = open.length;
      this.#feed(chunk[index]);
      start = index + 1;
      const items = this.#list?.items ?? open.find((container, depth) => depth > 0 && Array.isArray(container));
      if (open.length < before && open.length > 1 && open.at(-1) === items) return chunk.slice(start);
    }
    this.#feed(chunk.slice(start));
    return undefined;
  }

  /** Coordinates are most of a large shape, and go by native calls. The tokenizer gets what lies between them. */
  #feed(text: string): void {
    const { open } = this.#builder;
    let start = 0;
    let limit = 0;
    for (BEFORE_NUMBERS.lastIndex = 0; BEFORE_NUMBERS.test(text); ) {
      const joint = BEFORE_NUMBERS.lastIndex;
      if (joint > limit) {
        NOT_OF_NUMBERS.lastIndex = joint;
        limit = NOT_OF_NUMBERS.exec(text)?.index ?? limit;
      }
      const end = endOfLists(text, joint, limit);
      if (end === joint) continue;
      this.#tokenize(text.slice(start, joint - 1));
      const before = open.length;
      this.#tokenize(']');
      start = joint;
      // A bracket that closes nothing is part of a string.
      const isInList = open.length < before && open.length > 1 && Array.isArray(open.at(-1));
      const lists = text.slice(joint, end);
      if (isInList && this.#builder.writeItems(lists)) {
        this.#line += occurrences(lists, '\n');
        this.#heldLists += occurrences(lists, '[');
        start = end;
      }
      BEFORE_NUMBERS.lastIndex = end;
    }
    this.#tokenize(text.slice(start));
  }

  #tokenize(text: string): void {
    const chunk = this.#nans.next(text);
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf('\n', start + (this.#line < EXACT_LINES ? 0 : STEP_CHARS)) + 1 || chunk.length;
      const part = chunk.slice(start, end);
      const breaks = occurrences(part, '\n');
      this.#write(part, this.#line + breaks - (part.endsWith('\n') ? 1 : 0));
      this.#line += breaks;
      start = end;
    }
  }

  #write(text: string | undefined, lastLine: number): void {
    try {
      this.#builder.write(text);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw this.#refusal(`${error.message}. Mend the file or save it again`, lastLine);
    }
  }

  #refusal(why: string, lastLine = this.#line): InputError {
    const lines = lastLine > this.#line ? `lines ${this.#line} to ${lastLine}` : `line ${this.#line}`;
    return new InputError(`${this.#name}, ${lines}${this.#count ? `, after record ${this.#count}` : ''}: ${why}.`);
  }

  /** The lists that could be the records. One whose records were handed on already may look empty. */
  #candidates(): List[] {
    const { values } = this.#builder;
    const [root] = values;
    if (values.length > 1 || this.#list?.items === values) return [{ path: '', items: values }];
    if (Array.isArray(root)) return [{ path: '', items: root }];
    if (!isObject(root) || root.type === 'Feature') return [];
    const lists = listsIn(root);
    if (this.#wanted !== undefined) return lists.filter(({ path }) => path === this.#wanted);
    const features = lists.filter(({ path }) => path === 'features');
    if (features.length > 0) return features;
    // pandas and Frictionless describe their columns in a list of records, before the data.
    const data = lists.filter(({ path }) => !path.startsWith('schema.'));
    return data.filter(({ items }) => items === this.#list?.items || items.some(isRecord));
  }

  #only(lists: List[]): List | undefined {
    if (lists.length < 2) return lists[0];
    const paths = lists.slice(0, 10).map(({ path }) => show(this.#prefix + path));
    throw new InputError(
      msg`${this.#name} holds several lists of records: ${paths.join(', ')}. Name one with ${option('sheet')}.`,
    );
  }

  #openList(): List | undefined {
    const lists = this.#candidates();
    // A short list that is closed already, such as `links`, may yet give way to `features`.
    const streams = lists.some(({ items }) => items.length > 1 && this.#builder.open.includes(items));
    return streams ? this.#only(lists) : undefined;
  }

  #finalList(): List {
    const list = this.#only(this.#candidates());
    if (this.#list && list?.items !== this.#list.items) {
      throw this.#refusal('a second list of records follows the first. Save one list, or one record a line');
    }
    if (list) return list;
    const [root] = this.#builder.values;
    if (this.#wanted !== undefined) {
      throw optionError(
        msg`${this.#name} has no list ${show(this.#wanted)}. Leave out ${option('sheet')} to see which it has.`,
        'sheet',
        this.#wanted,
      );
    }
    return { path: '', items: (isObject(root) && (transposed(root) ?? keyed(root))) || this.#builder.values };
  }

  #drain({ path, items, parent }: List): RecordBatch {
    const { open, values } = this.#builder;
    const depth = open.indexOf(items);
    const unfinished = depth >= 0 && depth < open.length - 1 ? 1 : 0;
    const records = items.splice(0, items.length - unfinished);
    if (records.length > 0) this.#held = this.#heldLists = 0;
    const lines = records.map(() => ++this.#count);
    return { records, lines, path, wrapper: parent, sequence: items === values && this.#count > 1 };
  }
}
