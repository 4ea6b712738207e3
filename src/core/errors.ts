import { formatCount } from './counts.ts';
import { type Message, optionsIn, type Wording, word } from './message.ts';

export type Reason =
  'missing' | 'gone' | 'forbidden' | 'read-only' | 'precondition' | 'too-large' | 'unavailable' | 'full';

/** The cure for `invalid-input` is other data, and for `invalid-option` another option. The rest are refusals. */
export type ErrorCode = 'invalid-input' | 'invalid-option' | Reason | 'out-of-memory' | 'commit-unknown';

interface Details extends ErrorOptions {
  code?: ErrorCode;
  option?: string;
  value?: unknown;
}

/** The caller's data or options can't be used. The message names the place, the cause and the cure. */
export class InputError extends Error {
  override name = 'InputError';
  readonly code: ErrorCode;
  /** The option at fault, or else the first that the message offers, by its name in the library. */
  readonly option: string | undefined;
  /** What that option was given, if it is at fault. */
  readonly value: unknown;
  #text: Message;

  constructor(text: Message, details: Details = {}) {
    super(word(text), details);
    this.#text = text;
    this.code = details.code ?? 'invalid-input';
    this.option = details.option ?? optionsIn(text)[0];
    this.value = details.value;
  }

  /** @internal The message before it is worded. Set it to add to the message, or to settle its wording. */
  get text(): Message {
    return this.#text;
  }

  /** @internal */
  set text(text: Message) {
    this.#text = text;
    this.message = word(text);
  }
}

/** A request that is well formed but can't be met. Nothing was changed. */
export class Refusal extends InputError {
  constructor(
    readonly reason: Reason,
    message: Message,
    details?: Details,
  ) {
    super(message, { code: reason, ...details });
  }
}

export const hasCode = (error: unknown, code: ErrorCode) => error instanceof InputError && error.code === code;

/** An option that is wrong in itself or doesn't fit the file, such as a column that it lacks. */
export const optionError = (message: Message, option?: string, value?: unknown) =>
  new InputError(message, { code: 'invalid-option', option, value });

/** A file or a question that may be sound, but is past a limit of size. */
export const limitError = (message: Message) => new InputError(message, { code: 'too-large' });

export function checkRows(name: string, rows: number, limit = Infinity): void {
  if (rows > limit) throw limitError(`${name} is over the limit of ${formatCount(limit)} rows. Split it.`);
}

/** Throws an error on, in a wording that an outer caller could not know to use. */
export function throwIn(wording: Wording, error: unknown): never {
  if (error instanceof InputError) error.text = word(error.text, wording);
  throw error;
}

const LONGEST_QUOTE = 80;

/** A value as an error message quotes it: short, and with text told apart from numbers. */
export function show(value: unknown): string {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return 'a list';
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return 'an object';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
}

/** What a point is to the caller: a stored row, one query of a batch, or a point given on its own. */
export type Role = 'Row' | 'Query' | 'Point';

/** The start of a message about one point, such as "Row 3". */
export function where(role: Role, position: number): string {
  return role === 'Point' ? 'The point' : `${role} ${position}`;
}
