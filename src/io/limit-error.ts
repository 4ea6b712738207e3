import { InputError } from '../search/errors.ts';

/** A file that may be sound, but is larger than its reader takes. */
export class LimitError extends InputError {}

export function checkRows(name: string, rows: number, limit = Infinity): void {
  if (rows > limit) throw new LimitError(`${name} is over the limit of ${limit.toLocaleString('en')} rows. Split it.`);
}
