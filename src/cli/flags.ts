// Declared options as the command has them: as flags, and as its messages name them.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../core/errors.ts';
import type { Setting, Wording } from '../core/message.ts';
import { type Declaration, type Declarations, helpOf, offeredIn, RULES } from '../core/options.ts';
import type { Filter } from '../filter/filter.ts';
import { parseFilter } from '../filter/parse.ts';
import { READ_OPTIONS } from '../io/options.ts';
import { parseNumber } from '../table/numbers.ts';
import { quote } from './command-line.ts';
import { parseDistance } from './distance.ts';

/** What a second file is for. It is also the start of the names of that file's options. */
export type Role = 'query' | 'test';

const READING: Declarations = READ_OPTIONS;
export const PER_FILE = Object.keys(READING).filter((name) => READING[name].perFile);

export const roleName = (role: Role, name: string) => role + name[0].toUpperCase() + name.slice(1);

const flagOf = (name: string) =>
  name.length === 1 ? `-${name}` : `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
const negated = (flag: string) => `--no-${flag.slice(2)}`;

/** A parser for an option that takes a number. `expected` completes "Give …". */
export function numberParser(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = parseNumber(text);
    if (value === undefined || !accepts(value)) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

/** Given twice, both filters apply. */
function addFilter(text: string, earlier: unknown): Filter {
  try {
    return parseFilter(text).and(earlier as Filter | undefined);
  } catch (error) {
    throw error instanceof InputError ? new InvalidArgumentError(error.message) : error;
  }
}

/** Whether an option that names columns may be given again, to name more. */
const addsUp = ({ type, perFile }: Declaration) => type === 'columns' && !perFile;
const addList = (list: string, earlier: string[] = []) => [...earlier, list];

const PARSERS: Record<string, (text: string, earlier: unknown) => unknown> = {
  count: numberParser(...RULES.count),
  share: numberParser(...RULES.share),
  distance: parseDistance,
  filter: addFilter,
};

const PLACEHOLDERS: Record<string, string> = { property: 'column', filter: 'cql2' };

function toFlag(name: string, declaration: Declaration): Option {
  const { type, conflicts = [], required } = declaration;
  const { placeholder = typeof type === 'string' ? (PLACEHOLDERS[type] ?? type) : 'kind' } = declaration;
  const help = helpOf(type === 'distance' ? { example: '500m, 5km or 3mi', ...declaration } : declaration);
  const flag = new Option(type === 'switch' ? flagOf(name) : `${flagOf(name)} <${placeholder}>`, help);
  if (typeof type !== 'string') flag.choices(type);
  else if (addsUp(declaration)) flag.argParser(addList);
  else if (type in PARSERS) flag.argParser(PARSERS[type]);
  if (declaration.default !== undefined) flag.default(declaration.default);
  return flag.conflicts([...conflicts]).makeOptionMandatory(required !== undefined);
}

export function withFlags(command: Command, declared: Declarations): Command {
  for (const [name, declaration] of offeredIn('command', declared)) {
    command.addOption(toFlag(name, declaration));
    if (declaration.whenOff) command.option(negated(flagOf(name)), declaration.whenOff);
  }
  return command;
}

export const withReadFlags = (command: Command) => withFlags(command.optionsGroup('Reading:'), READ_OPTIONS);

/** For the commands that measure: --metric then chooses among the metrics of places too. */
export function withMeasuringFlags(command: Command, idHelp: string = READ_OPTIONS.id.help): Command {
  const metric = {
    ...READ_OPTIONS.metric,
    type: [...READ_OPTIONS.metric.type, 'geodesic'],
    help: 'the distance between vectors, by default euclidean; or geodesic, between points on the WGS 84 ellipsoid',
  };
  return withFlags(command.optionsGroup('Reading:'), {
    ...READ_OPTIONS,
    metric,
    id: { ...READ_OPTIONS.id, help: idHelp },
  });
}

export function withRoleFlags(command: Command, role: Role): Command {
  const own = PER_FILE.map((name) => [roleName(role, name), { ...READING[name], conflicts: [] }]);
  const file = role === 'query' ? 'the queries' : 'the test rows';
  command.optionsGroup(`Reading ${file} (columns named for the places apply here too, if present):`);
  return withFlags(command, Object.fromEntries(own));
}

/** Where a flag is not the library's name in other letters. */
const ALIASES: Record<string, string> = { allowedHosts: 'allowHost', webhookHosts: 'webhookHost' };

function argumentOf(name: string, value: Setting): string {
  const text = String(value);
  // A file's text must not move the cursor or recolor the terminal.
  if (/\p{Cc}/u.test(text)) return JSON.stringify(text);
  return READING[name]?.type === 'column' && !/["$`\\!]/.test(text) ? `"${text}"` : quote(text);
}

/** For messages about the file in this role, or about any other. `placesOnly` leaves out offers to read vectors. */
export function flagWording({ role, placesOnly }: { role?: Role; placesOnly?: boolean } = {}): Wording {
  const flag = (name: string) =>
    flagOf(role && PER_FILE.includes(name) ? roleName(role, name) : (ALIASES[name] ?? name));
  const given = ([name, value]: [string, Setting]) =>
    value === true ? flag(name) : value === false ? negated(flag(name)) : `${flag(name)} ${argumentOf(name, value)}`;
  return {
    has: (name) => !(placesOnly && name === 'features'),
    name: flag,
    settings: (settings) => settings.map(given).join(' '),
  };
}

export const FLAG_WORDING = flagWording();
