import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { checkMemory } from '../../../core/memory.ts';
import { occurrences } from '../csv/records.ts';
import { HEAP_PER_VERTEX, MOST_SHAPE_CHARS } from '../vertices.ts';
import { nullForNaN } from './nan.ts';
import type { RecordBatch } from './rows.ts';
import type { RecordRun } from './runs.ts';
import { MOST_LISTS, MOST_RECORD_CHARS, parseValue, TOO_MANY_LISTS, tooLarge } from './values.ts';

/** Starts each record of a GeoJSON text sequence (RFC 8142), which may then span lines. */
const RECORD_SEPARATOR = '\x1e';
const LINES_JUDGED = 20;
const LONG_LINE_CHARS = 1_000_000;

function isWholeRecord(line: string): boolean {
  try {
    return /^\s*[[{]/.test(line) && JSON.parse(nullForNaN(line)) !== null;
  } catch {
    return false;
  }
}

/** What ends a record, if the text that starts so is a sequence of records and not one document. */
export function separatorOf(start: string): string | undefined {
  if (start.trimStart().startsWith(RECORD_SEPARATOR)) return RECORD_SEPARATOR;
  const separator = start.includes('\n') ? '\n' : '\r';
  const lines = start.split(separator, 1000).filter((line) => line.trim() !== '');
  const whole = lines.slice(0, LINES_JUDGED).map(isWholeRecord);
  // No single document goes on after a whole first line, or has two whole values with no comma between them.
  const isSequence = (whole[0] && whole.length > 1) || whole.some((is, i) => is && whole[i + 1]);
  return isSequence ? separator : undefined;
}

interface LineReading<Run> {
  parseRecord?(record: string): Json;
  findRun?(text: string, firstLine: number): Run | undefined;
}

export async function* lineBatches<Run extends RecordRun = never>(
  name: string,
  text: AsyncIterable<string>,
  separator: string,
  { parseRecord = (record) => parseValue(nullForNaN(record)), findRun }: LineReading<Run> = {},
): AsyncGenerator<RecordBatch | Run> {
  let line = 1;
  const parse = (parts: string[]): RecordBatch => {
    const batch = { records: [], lines: [], faults: new Map(), sequence: true } as RecordBatch;
    for (const part of parts) {
      if (part.trim() !== '') {
        batch.lines.push(line);
        try {
          batch.records.push(parseRecord(part));
        } catch (error) {
          if (!(error instanceof SyntaxError)) throw error;
          batch.faults?.set(batch.records.length, error.message);
          batch.records.push(part.trim());
        }
      }
      line += separator === RECORD_SEPARATOR ? part.split('\n').length - 1 : 1;
    }
    return batch;
  };

  let rest = '';
  let limit = MOST_RECORD_CHARS;
  let lists = 0;
  for await (const chunk of text) {
    const run = separator === '\n' && chunk.includes('\n') ? findRun?.(rest + chunk, line) : undefined;
    const parts = chunk.slice(run ? run.json.length - rest.length : 0).split(separator);
    if (run) {
      line += run.count;
      yield run;
    } else parts[0] = rest + parts[0];
    const { length } = parts[0];
    if (length > limit && limit < MOST_SHAPE_CHARS && parts[0].includes('"coordinates"')) limit = MOST_SHAPE_CHARS;
    if (length > limit) throw new InputError(`${name}, line ${line}: ${tooLarge(limit)}. Save one record a line.`);
    if (length > LONG_LINE_CHARS) {
      lists += occurrences(chunk, '[');
      if (lists > MOST_LISTS) throw new InputError(`${name}, line ${line}: ${TOO_MANY_LISTS}.`);
      checkMemory(`${name}, line ${line}`, { objects: length + lists * HEAP_PER_VERTEX });
    }
    if (parts.length > 1) [limit, lists] = [MOST_RECORD_CHARS, 0];
    rest = parts.pop() ?? '';
    if (parts.length > 0) yield parse(parts);
  }
  yield parse([rest]);
}
