import { commonest, findHeader, isBlank } from '../../detect/header.ts';
import { prepend, take, textsOf } from '../chunks.ts';
import type { Input } from '../input.ts';
import { SAMPLE_ROWS } from '../parsed-rows.ts';
import type { Piece, PieceSyntax, TableOptions, TableReader } from '../reader.ts';
import { openAligned } from './aligned.ts';
import { findAlignment } from './aligned-columns.ts';
import { BlockReader } from './blocks.ts';
import { checkDelimiter, findDelimiter, nameRowNames } from './delimiter.ts';
import { decodeRows, fitRows, parseText, scanSound } from './rows.ts';
import { Mark } from './scanner.ts';

const PIECE_LENGTH = 256 * 1024;
const USUAL_SIZE = { bytes: PIECE_LENGTH, rows: Infinity };
const LONGEST_SAMPLE = 8 * PIECE_LENGTH;

/** Excel's way to state the separator, on a line before the header. */
const SEPARATOR_LINE = /^"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])/i;

/** Where the last column is often empty, one more empty cell may be a row shifted by an unquoted separator. */
function paddedCountOf(rows: string[][], columnCount: number): number | undefined {
  if (!rows.some((row) => row[columnCount - 1] === '' && !isBlank(row))) return undefined;
  const filled = rows.filter((row) => !isBlank(row));
  return commonest([columnCount, ...filled.map((row) => Math.max(row.length, columnCount))]);
}

/** Opens delimited text. Only the sample is parsed here: the rest is handed on as bytes, for any thread to parse. */
export async function openCsv(input: Input, options: TableOptions): Promise<TableReader> {
  const chunks = input.utf8();
  const head = Buffer.concat(await take(chunks, PIECE_LENGTH));
  const start = head.toString();
  const opening = start.replace(SEPARATOR_LINE, '');
  const delimiter = checkDelimiter(options.delimiter ?? SEPARATOR_LINE.exec(start)?.[1] ?? findDelimiter(opening));
  const opened = opening.split(/\r\n?|\n/);
  // The last line may be unfinished.
  const firstLines = head.length < PIECE_LENGTH ? opened : opened.slice(0, -1);
  const alignment = options.delimiter === undefined || delimiter === ' ' ? findAlignment(firstLines) : undefined;
  if (alignment) return openAligned(input, prepend([opening], textsOf(chunks)), alignment, options);

  const named = Buffer.from(nameRowNames(opening, delimiter));
  const blocks = new BlockReader(prepend([named], chunks), delimiter, input.name);

  let text = Buffer.alloc(0);
  while (text.length < LONGEST_SAMPLE && blocks.line <= SAMPLE_ROWS + 1) {
    const block = await blocks.next(USUAL_SIZE);
    if (!block) break;
    text = Buffer.concat([text, block.bytes]);
  }
  const unfitted = scanSound(text, 1, delimiter, 0);
  const raw = unfitted
    ? decodeRows({ cells: unfitted, lines: unfitted.lines })
    : parseText(text.toString(), 1, delimiter);
  const { hasHeader, columns, headings, dataStart, notes } = findHeader(raw, input.name, options.header);
  input.note(...notes);

  const columnCount = columns.length;
  const paddedCount = paddedCountOf(raw.cells.slice(dataStart), columnCount);
  const syntax: PieceSyntax = { delimiter, columnCount, paddedCount };
  // Stray quotes are settled by the number of columns, which the first parse did not know.
  const scanned = unfitted && !(unfitted.allMarks & Mark.MULTILINE) ? unfitted : undefined;
  const { cells, lines } = scanned ? raw : parseText(text.toString(), 1, delimiter, columnCount);
  const sample = fitRows({ cells: cells.slice(dataStart), lines: lines.slice(dataStart) }, syntax);

  return {
    name: input.name,
    format: 'csv',
    get encoding() {
      return input.encoding;
    },
    delimiter,
    gzipped: input.gzipped,
    unit: 'line',
    hasHeader,
    columns,
    headings,
    notes: input.notes,
    sample,
    async *pieces(size = USUAL_SIZE): AsyncGenerator<Piece> {
      if (scanned && dataStart < scanned.length) {
        // As bytes, its rows take the way of all the others, and so only that way has to be compiled.
        const start = scanned.edges[scanned.firsts[dataStart]];
        blocks.putBack({ bytes: text.subarray(start), firstLine: lines[dataStart] });
      } else yield { rows: sample };
      for (let block = await blocks.next(size); block; block = await blocks.next(size)) yield { ...block, syntax };
    },
    progress: () => input.progress(),
    close: () => input.close(),
  };
}
