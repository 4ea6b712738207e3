// Options that several commands share, and the parsers of their values.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Place, placeFault } from '../geo/places.ts';
import { parseNumber } from '../io/numbers.ts';
import { UsageError } from './failure.ts';

/** A parser for an option that takes a number. `expected` completes "Give …". */
export function numberParser(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = parseNumber(text);
    if (value === undefined || !accepts(value)) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

const parseDegrees = numberParser('decimal degrees, such as -22.5', Number.isFinite);
const parseCount = numberParser('a whole number of 1 or more', (count) => Number.isInteger(count) && count >= 1);

export function kOption(description: string, fallback: number): Option {
  return new Option('-k <count>', description).argParser(parseCount).default(fallback);
}

/** Adds the file to search and the point to search from. */
export function withPlacesAndPoint(command: Command): Command {
  return command
    .argument('<places>', 'a CSV file with the columns lat and lon')
    .requiredOption('--lat <degrees>', 'latitude of the point', parseDegrees)
    .requiredOption('--lon <degrees>', 'longitude of the point', parseDegrees)
    .hook('preAction', () => {
      const { lat, lon } = command.opts<Place>();
      const fault = placeFault(lat, lon, false);
      if (fault) throw new UsageError(`--lat and --lon: ${fault}.`);
    });
}
