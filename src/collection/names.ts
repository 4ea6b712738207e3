import { InputError, show } from '../core/errors.ts';
import { checkOptionNames } from '../core/options.ts';
import type { Settings } from './collection.ts';

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,127}$/u;

export function checkName(name: string, of: 'collection' | 'fence'): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  throw new InputError(
    `${show(name)} can't name a ${of}. Use up to 128 letters, digits, "_", "-" and ".", not starting with "-" or ".".`,
  );
}

export function checkSettings(name: string, settings: Settings): void {
  checkName(name, 'collection');
  checkOptionNames(settings, ['label', 'time']);
  for (const [setting, value] of Object.entries(settings)) {
    if (value === undefined || (typeof value === 'string' && value !== '')) continue;
    throw new InputError(`${setting} must be the name of a property, but got ${show(value)}.`);
  }
}
