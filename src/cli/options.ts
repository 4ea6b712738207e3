// Options that several commands share, and the parsers of their values.

import { type Command, InvalidArgumentError } from 'commander';
import { optionError } from '../core/errors.ts';
import type { Declaration } from '../core/options.ts';
import { SCALE_OPTIONS, WRITE_OPTIONS } from '../io/options.ts';
import { JOB_OPTIONS } from '../jobs/options.ts';
import { type Kind, QUESTION_OPTIONS } from '../query/options.ts';
import { parseNumber } from '../table/numbers.ts';
import type { Scaling } from '../vector/scale.ts';
import { recordForEvaluate } from './command-line.ts';
import { numberParser, withFlags, withMeasuringFlags, withRoleFlags } from './flags.ts';

const parseDegrees = numberParser('decimal degrees, such as -22.5', Number.isFinite);

export function checkScale({ scale, features }: { scale?: Scaling; features?: unknown }): void {
  if (scale !== undefined && features === undefined) {
    throw optionError('--scale is for vectors. Name their columns with --features, or leave it out.');
  }
}

/** Parts --metric into that of vectors, which is a matter of reading, and that of places, which belongs to the question. */
export function splitMetric<Flags extends { metric?: string; features?: unknown }>(flags: Flags) {
  if (flags.metric !== 'geodesic') return { reading: flags, metric: undefined };
  if (flags.features !== undefined)
    throw optionError(
      '--metric geodesic measures between points on the Earth, and --features reads vectors. Leave one out.',
    );
  return { reading: { ...flags, metric: undefined }, metric: 'geodesic' as const };
}

function parseVector(text: string): number[] {
  const numbers = text
    .trim()
    .replace(/^\[(.*)\]$/s, '$1')
    .split(',')
    .map(parseNumber);
  if (numbers.every((value): value is number => Number.isFinite(value))) return numbers;
  throw new InvalidArgumentError('Give numbers with commas between them, such as 5.1,3.5,-1.4.');
}

/** `format` changes the choices or the help of that option. */
export function withOutputFlags(command: Command, format?: Partial<Declaration>): Command {
  command.optionsGroup('Writing:').option('-o, --output <file>', 'write to a file, in the format of its extension');
  return withFlags(command, { ...WRITE_OPTIONS, format: { ...WRITE_OPTIONS.format, ...format } });
}

const JOINED_ID =
  "the column of ids, by default a Feature's id, a column named id, a key such as store_id, or the row number";

/** Adds the command for a kind of question: its options, the places, what to ask about, and how to read and write. */
export function addQuestion(program: Command, kind: Kind, description: string, examples: string[]): void {
  const command = program
    .command(kind)
    .description(description)
    .argument(
      '<places>',
      'the known places: CSV, GeoJSON, JSON, NDJSON, xlsx, Parquet or a GIS file, or - for standard input',
    )
    .argument('[queries]', 'a file of points to answer for, in any of those formats');
  const threads = { type: 'count', help: 'the most threads for a large job (default: one a core, up to 5)' } as const;
  const self = {
    type: 'switch',
    help: 'in place of a queries file: answer for each place, leaving itself out',
  } as const;
  withFlags(command, { ...QUESTION_OPTIONS[kind], self, ...JOB_OPTIONS[kind], ...SCALE_OPTIONS, threads })
    .helpOption('-h, --help', 'show this help')
    .optionsGroup('One point, in place of a queries file:')
    .option('--lat <degrees>', 'its latitude', parseDegrees)
    .option('--lon <degrees>', 'its longitude', parseDegrees)
    .option('--vector <numbers>', 'its value for each of --features, such as 5.1,3.5', parseVector);
  withExamples(
    withRoleFlags(withMeasuringFlags(withOutputFlags(command), kind === 'nearest' ? JOINED_ID : undefined), 'query'),
    examples,
  );
  const forEvaluate = recordForEvaluate(command);
  command.action(async (places, queries, flags) => {
    const { ask } = await import('./run/ask.ts');
    await ask(kind, places, queries, { ...flags, evaluateArguments: forEvaluate() });
  });
}

export function withExamples(command: Command, examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((line) => `  nearmost ${command.name()} ${line}`).join('\n')}`,
  );
}
