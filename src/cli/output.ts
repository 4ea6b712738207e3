// Where a command's rows go, and in what format.

import { type BigIntStats, closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { isatty } from 'node:tty';
import { optionError } from '../core/errors.ts';
import { word } from '../core/message.ts';
import type { Values } from '../core/options.ts';
import type { WRITE_OPTIONS } from '../io/options.ts';
import { isForSpreadsheets, isTyped, type OutputFormat, type OutputSpec } from '../io/write/format.ts';
import { fileSink, type Sink, streamSink } from '../io/write/sink.ts';
import { Writer } from '../io/write/writer.ts';
import { guardNote } from '../jobs/answer-table.ts';
import { FLAG_WORDING } from './flags.ts';
import { BY_EXTENSION } from './output-name.ts';
import { cleanUpOnSignals } from './signals.ts';

export interface OutputFlags extends Values<typeof WRITE_OPTIONS> {
  output?: string;
  /** The command ends only once the file is on disk. */
  durable?: boolean;
}

/** Of a path, following links, or of an open descriptor. As numbers, the 64-bit ids of two files can round to one. */
export function statOf(file: string | number): BigIntStats | undefined {
  try {
    return typeof file === 'number' ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true });
  } catch {
    return undefined;
  }
}

function refuseInputs(path: string | undefined, inputs: string[]): void {
  const target = statOf(path ?? process.stdout.fd);
  if (!target?.isFile()) return;
  for (const input of inputs) {
    const source = statOf(input === '-' ? 0 : input);
    if (source?.dev === target.dev && source.ino === target.ino) {
      throw optionError(`${path ?? 'Standard output'} is the same file as the input ${input}. Write to another file.`);
    }
  }
}

function formatOf(path: string): OutputFormat {
  const format = BY_EXTENSION.get(extname(path).toLowerCase());
  if (format) return format;
  if (statOf(path)?.isFile() === false) return 'csv';
  const known = [...BY_EXTENSION.keys()].join(', ');
  throw optionError(`Can't tell a format to write from the name ${path}. End it in one of ${known}, or add --format.`);
}

export interface Output {
  format: OutputFormat;
  /** Whether rows appear on the terminal, where a progress bar would get in their way. */
  isOnScreen: boolean;
  /** Whether a write that fails leaves no trace, so that it can be tried again. */
  canRetry: boolean;
  /** Runs `produce`, and completes the output if it succeeds. Otherwise a file stays as it was. */
  write<Result>(
    spec: Omit<OutputSpec, 'format' | 'raw'>,
    produce: (writer: Writer) => Promise<Result>,
  ): Promise<Result>;
  /** Writes one document in place of rows. */
  writeText(text: string): Promise<void>;
}

function isTerminal(path: string): boolean {
  if (!statOf(path)?.isCharacterDevice()) return false;
  try {
    const descriptor = openSync(path, constants.O_WRONLY | constants.O_NOCTTY);
    const answer = isatty(descriptor);
    closeSync(descriptor);
    return answer;
  } catch {
    // Opening it for the output says what is wrong.
    return false;
  }
}

function destinationOf(flags: OutputFlags, inputs: string[], piped: OutputFormat) {
  const path = flags.output === '-' ? undefined : flags.output;
  const isOnScreen = path === undefined && process.stdout.isTTY === true;
  refuseInputs(path, inputs);
  const format = flags.format ?? (path === undefined ? (isOnScreen ? 'table' : piped) : formatOf(path));
  if (isTyped(format) && (path === undefined ? isOnScreen : isTerminal(path))) {
    throw optionError(
      `--format ${format} is binary, and would garble the terminal. Write a file, with -o out.${format}.`,
    );
  }
  return { path, isOnScreen, format };
}

/**
 * Checks the destination before any work is done. `piped` is the format for a pipe. Until something is written there is
 * no temporary file to clear away, and so no handler that a signal would have to wait for.
 */
export async function openOutput(flags: OutputFlags, inputs: string[], piped: OutputFormat = 'csv'): Promise<Output> {
  const { path, isOnScreen, format } = destinationOf(flags, inputs, piped);
  // Opening and closing a named pipe would end its reader.
  if (path !== undefined && !statOf(path)?.isFIFO()) await (await fileSink(path)).discard();
  async function openSink(): Promise<Sink> {
    if (path === undefined) return streamSink(process.stdout);
    cleanUpOnSignals();
    return fileSink(path, { markUtf8: isForSpreadsheets({ format, raw: flags.raw }), durable: flags.durable });
  }
  return {
    format,
    isOnScreen,
    canRetry: path !== undefined && statOf(path)?.isFile() !== false,
    async writeText(text) {
      const sink = await openSink();
      try {
        await sink.write(Buffer.from(text));
        await sink.commit();
      } finally {
        await sink.discard();
      }
    },
    async write(spec, produce) {
      const sink = await openSink();
      const screenWidth = (isOnScreen && process.stdout.columns) || undefined;
      let writer: Writer | undefined;
      try {
        writer = new Writer({ ...spec, format, raw: flags.raw }, sink, screenWidth);
        const result = await produce(writer);
        await writer.end();
        if (writer.guarded > 0) console.error(word(guardNote(writer.guarded), FLAG_WORDING));
        return result;
      } finally {
        await writer?.discard();
        await sink.discard();
      }
    },
  };
}

/** Vectors have no place on a map, so they make GeoJSON only where their rows bring a geometry. */
export function forFeatures(output: Output, features: unknown): Output {
  if (output.format !== 'geojson' || features === undefined) return output;
  return {
    ...output,
    write(spec, produce) {
      if (spec.geometryColumn !== undefined) return output.write(spec, produce);
      throw optionError(
        'GeoJSON needs a place for each row, and --features reads vectors. Write CSV or JSON, or, if the columns ' +
          'hold degrees, leave out --features.',
      );
    },
  };
}
