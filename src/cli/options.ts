// Options that several commands share.

import type { Command } from 'commander';
import { optionError } from '../core/errors.ts';
import type { Declaration } from '../core/options.ts';
import { WRITE_OPTIONS } from '../io/options.ts';
import type { Scaling } from '../vector/scale.ts';
import { withFlags } from './flags.ts';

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

/** `format` changes the choices or the help of that option. */
export function withOutputFlags(command: Command, format?: Partial<Declaration>): Command {
  command.optionsGroup('Writing:').option('-o, --output <file>', 'write to a file, in the format of its extension');
  return withFlags(command, { ...WRITE_OPTIONS, format: { ...WRITE_OPTIONS.format, ...format } });
}

export function withExamples(command: Command, examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((line) => `  nearmost ${command.name()} ${line}`).join('\n')}`,
  );
}
