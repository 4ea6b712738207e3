import { InputError } from '../search/errors.ts';

export type Reason = 'missing' | 'read-only' | 'precondition' | 'too-large' | 'unavailable' | 'full';

/** A request that is well formed but can't be met. Nothing was changed. */
export class Refusal extends InputError {
  constructor(
    readonly reason: Reason,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
