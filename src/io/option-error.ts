import { InputError } from '../search/errors.ts';

/** An option that doesn't fit the file, such as a column that it lacks. The cure is another option, not other data. */
export class OptionError extends InputError {}
