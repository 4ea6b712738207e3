// Finds runs of records that hold nothing new, without parsing them.
//
// One regular expression, made from the keys seen so far, matches a record only if it is valid JSON and each of its
// values has a column already. It runs as machine code and builds nothing, so it is several times faster than a parse.
// Reading such a run can't fail or change the table, and is left to any thread: see run-cells.ts.
import { Bytes } from '../../../core/bytes.ts';

/** What the records of a run have in common. Plain data. */
export interface RecordSchema {
  /**
   * The column of each key that a record, or a Feature's properties, may have. A key is spelled as JSON. Left out where
   * there are too many to list: such a run may bring new keys, and is read by the thread that keeps the columns.
   */
  keys?: [key: string, column: number][];
  /** Set if the records are Features: the members that each has, in order. */
  members?: FeatureMember[];
  idColumn?: number;
  geometryColumn?: number;
}

export type FeatureMember = 'type' | 'id' | 'properties' | 'geometry';

/** Whole records, with only commas and white space around them. */
export interface RecordRun<Text = string> {
  json: Text;
  count: number;
  /** The first record's line or number. The others follow one by one. */
  firstLine: number;
  schema: RecordSchema;
}

/** Runs that were joined, as UTF-8. Their schema lists its keys. */
export type RunPiece = RecordRun<Uint8Array>;

/** Returns the run that `text` starts with, if there is one and runs are wanted. */
export type FindRun = (text: string, firstLine: number) => RecordRun | undefined;

/** The most levels of lists and objects in one value of a run. */
export const RUN_DEPTH = 3;
/** Matching keeps a stack that grows with the record, so longer text is left to the parser. */
const LONGEST_TEXT = 1_000_000;

/** A piece takes memory for each column of each record, so short records among many keys make shorter pieces. */
const MOST_PIECE_CELLS = 500_000;

const STRING = String.raw`"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*)*"`;
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const SCALAR = `${STRING}|${NUMBER}|null|true|false|NaN|-?Infinity`;
/** An id that a double may not hold is left to the parser, which refuses it. */
const SAFE_ID = String.raw`(?:${STRING}|-?(?:0|[1-9]\d{0,14})|null)`;

/** An object lists keys that are whole numbers first, so those would get their columns in another order. */
const ANY_KEY = String.raw`"[^\d"\\\0-\x1f][^"\\\0-\x1f]*"`;
/** These keys may make a record a Feature, a geometry or a way with a center. */
export const GEOMETRY_KEYS = ['properties', 'geometry', 'coordinates', 'center'];

const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** `_` is the pattern of white space. Every choice is settled by the next few characters, so a failure is quick too. */
function recordPattern({ keys, members, idColumn }: RecordSchema, _: string): string {
  const list = (item: string) => `\\[${_}(?:${item}${_}(?:,${_}(?!\\])|(?=\\])))*\\]`;
  const object = (key: string, item: string) => `\\{${_}(?:(?:${key})${_}:${_}${item}${_}(?:,${_}(?=")|(?=\\})))*\\}`;
  const value = (depth: number): string =>
    depth === 0 ? `(?:${SCALAR})` : `(?:${SCALAR}|${list(value(depth - 1))}|${object(STRING, value(depth - 1))})`;

  const anyKey = members ? ANY_KEY : `(?!"(?:${GEOMETRY_KEYS.join('|')})")${ANY_KEY}`;
  const known = object(keys ? keys.map(([key]) => literal(key)).join('|') || '(?!)' : anyKey, value(RUN_DEPTH));
  if (!members) return known;
  const position = list(`(?:${NUMBER})`);
  const patterns = {
    type: '"Feature"',
    id: idColumn === undefined ? 'null' : SAFE_ID,
    properties: `(?:${known}|null)`,
    // Any other member of a geometry could be a `crs`, which has to be judged.
    geometry: `(?:${object('"type"|"coordinates"', `(?:${STRING}|${position})`)}|null)`,
  };
  return `\\{${members.map((name) => `${_}"${name}"${_}:${_}${patterns[name]}${_}`).join(',')}\\}`;
}

/** @param byLine Whether each record is a whole line. Otherwise each follows a comma. */
export function runFinder(schema: RecordSchema, byLine: boolean): FindRun {
  const _ = byLine ? '[ \\t\\r]*' : '[ \\t\\r\\n]*';
  const pattern = recordPattern(schema, _);
  const record = new RegExp(byLine ? `${_}${pattern}${_}\\n` : `${_},${_}${pattern}`, 'y');
  return (text, firstLine) => {
    if (text.length > LONGEST_TEXT) return undefined;
    let end = 0;
    let count = 0;
    for (record.lastIndex = 0; record.test(text); count++) end = record.lastIndex;
    return count > 0 ? { json: text.slice(0, end), count, firstLine, schema } : undefined;
  };
}

const isRun = (part: object): part is RecordRun => 'json' in part;

/** Joins the runs that follow each other into pieces of about `pieceBytes()`. Batches pass through, in order. */
export async function* joinRuns<Batch extends object>(
  parts: AsyncIterable<Batch | RecordRun>,
  pieceBytes: () => number,
): AsyncGenerator<Batch | RunPiece> {
  const bytes = new Bytes();
  let held: Omit<RecordRun, 'json'> | undefined;
  const hasRoom = ({ count, schema }: Omit<RecordRun, 'json'>) =>
    bytes.length < pieceBytes() && count * (schema.keys?.length ?? 0) < MOST_PIECE_CELLS;
  for await (const part of parts) {
    if (held && !(isRun(part) && part.schema === held.schema && hasRoom(held))) {
      yield { ...held, json: bytes.take() };
      held = undefined;
    }
    if (isRun(part)) {
      held ??= { count: 0, firstLine: part.firstLine, schema: part.schema };
      held.count += part.count;
      bytes.text(part.json);
    } else yield part;
  }
  if (held) yield { ...held, json: bytes.take() };
}
