// Checks of the command line that hold for every command.

import type { Command } from 'commander';
import { optionError } from '../core/errors.ts';
import { checkOutputName } from './output-name.ts';

/** The options whose values add up. */
const REPEATABLE = new Set([
  '--filter',
  '--keep',
  '--mean',
  '--sum',
  '--min',
  '--max',
  '--cors',
  '--allow-host',
  '--public',
  '--trust-proxy',
  '--webhook-host',
]);

/** Commander would keep the last value in silence. No value is quoted, since one may hold a password. */
function refuseRepeats(command: Command): void {
  const given = new Map<string, string>();
  for (const option of command.options) {
    const flag = option.long ?? (option.short as string);
    if (REPEATABLE.has(flag)) continue;
    command.on(`option:${option.name()}`, () => {
      const earlier = given.get(option.attributeName());
      if (earlier === flag && option.required) throw optionError(`${flag} takes one value. Give it only once.`);
      if (earlier && earlier !== flag) throw optionError(`${earlier} and ${flag} disagree. Give only one of them.`);
      given.set(option.attributeName(), flag);
    });
  }
}

/** Call it once all the commands are added. */
export function addUsageChecks(program: Command): void {
  program.commands.forEach(refuseRepeats);
  program.hook('preAction', (_, command) => {
    const { output, format } = command.opts();
    if (output !== undefined) checkOutputName(output, format);
  });
}
