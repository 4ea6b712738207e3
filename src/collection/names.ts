import { InputError, show } from '../core/errors.ts';

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,127}$/u;

export function checkName(name: string, of: 'collection' | 'fence'): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  throw new InputError(
    `${show(name)} can't name a ${of}. Use up to 128 letters, digits, "_", "-" and ".", not starting with "-" or ".".`,
  );
}
