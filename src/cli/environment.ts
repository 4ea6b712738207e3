// Options from the environment: NEARMOST_PUBLIC_URL for --public-url. A flag wins, and an empty variable is none.
import type { EventEmitter } from 'node:events';
import { type Command, InvalidArgumentError, type Option } from 'commander';
import { optionError, show } from '../core/errors.ts';

const [ON, OFF] = [/^(1|true|yes|on)$/i, /^(0|false|no|off)$/i];

const excludes = (option: Option, other: Option) =>
  (option as Option & { conflictsWith: string[] }).conflictsWith.includes(other.attributeName());

const isOverruled = (command: Command, option: Option) =>
  command.options.some(
    (other) =>
      command.getOptionValueSource(other.attributeName()) === 'cli' &&
      (excludes(option, other) || excludes(other, option)),
  );

function parse(command: Command, option: Option, text: string): unknown {
  if (option.required) {
    // One value of --public holds commas, so semicolons stand between several.
    const texts = option.long === '--public' ? text.split(';').map((each) => each.trim()) : [text];
    return texts.reduce<unknown>(
      (earlier, each) => (option.parseArg ? option.parseArg(each, earlier) : each),
      undefined,
    );
  }
  if (ON.test(text)) return true;
  if (!OFF.test(text)) throw new InvalidArgumentError('Set it to true or false.');
  const hasOff = command.options.some((other) => other.negate && other.attributeName() === option.attributeName());
  return hasOff ? false : undefined;
}

/** Gives each option a variable, unless it names its own. Left to itself, commander takes "false" for a switch that is on. */
export function withEnvironment(command: Command, options: readonly Option[] = command.options): Command {
  for (const option of options.filter(({ negate }) => !negate)) {
    const variable = option.envVar ?? `NEARMOST_${option.name().toUpperCase().replaceAll('-', '_')}`;
    const event = `optionEnv:${option.env(variable).name()}`;
    (command as unknown as EventEmitter).removeAllListeners(event).on(event, (text = process.env[variable]) => {
      if (!text || isOverruled(command, option)) return;
      try {
        command.setOptionValueWithSource(option.attributeName(), parse(command, option, text), 'env');
      } catch (error) {
        throw error instanceof InvalidArgumentError
          ? optionError(`${variable} is ${show(text)}. ${error.message}`)
          : error;
      }
    });
  }
  return command;
}
