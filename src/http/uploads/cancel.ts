// Uploads that can be cancelled by name. A client that only hangs up can't know whether it did so in time.
import { show } from '../../core/errors.ts';
import { onEnd } from '../on-end.ts';
import { HttpError } from '../problems.ts';
import type { Call } from '../route.ts';

/** By the signal of a catalog, which is the same for all its callers, and then by collection and name. */
const pending = new WeakMap<AbortSignal, Map<string, AbortController>>();

const keyOf = ({ params }: Call, upload: string) => JSON.stringify([params.name, upload]);

/** Call `commit` just before the write. It throws if the upload was cancelled, and after it none can be. */
export function cancellable(call: Call, upload: string | undefined): { signal?: AbortSignal; commit(): void } {
  if (upload === undefined) return { commit() {} };
  const uploads = pending.get(call.catalog.closing) ?? new Map<string, AbortController>();
  const key = keyOf(call, upload);
  if (uploads.has(key))
    throw new HttpError(409, `The upload ${show(upload)} is under way. Give this one another name.`);
  const controller = new AbortController();
  pending.set(call.catalog.closing, uploads.set(key, controller));
  const forget = () => uploads.get(key) === controller && uploads.delete(key);
  onEnd(call, forget);
  return {
    signal: controller.signal,
    commit() {
      controller.signal.throwIfAborted();
      forget();
    },
  };
}

/** True if the upload is now sure to write nothing. */
export function cancelUpload(call: Call, upload: string): boolean {
  const controller = pending.get(call.catalog.closing)?.get(keyOf(call, upload));
  controller?.abort(new HttpError(409, 'The upload was cancelled, and nothing was written.', { code: 'cancelled' }));
  return controller !== undefined;
}
