// Whether what is drawn is current, waiting or failed. The body's `data-state` fades the old answer, and the notice says why.
import { ApiError } from './api.ts';
import { messageOf, notify } from './notice.ts';

/** What one part of the page has to say. A part that is current has nothing. */
export type Trouble = { state: 'waiting' } | { state: 'failed'; error: unknown; retry?: () => void };
export type Report = (trouble?: Trouble) => void;

const troubles = new Map<symbol, Trouble>();
let remark = 'Loading…';

function retryAll(): void {
  for (const trouble of [...troubles.values()]) if (trouble.state === 'failed') trouble.retry?.();
}

function showStatus(): void {
  const failure = [...troubles.values()].find((trouble) => trouble.state === 'failed');
  const status = failure?.error instanceof ApiError ? failure.error.problem.status : undefined;
  document.body.dataset.state = failure ? 'failed' : troubles.size > 0 ? 'waiting' : 'current';
  if (!failure) notify(troubles.size > 0 ? 'Waiting for the server…' : remark);
  else if (status === 401) notify('This server needs its API key, or a valid token.', ['Enter the key', retryAll]);
  else notify(messageOf(failure.error), failure.retry && status !== 400 ? ['Try again', retryAll] : undefined);
}

/** Adds a part to the status. The page is current only while all its parts are. */
export function newReport(): Report {
  const part = Symbol();
  return (trouble) => {
    if (trouble) troubles.set(part, trouble);
    else troubles.delete(part);
    showStatus();
  };
}

/** What the notice says while the page is current, such as that the collection is empty. */
export function setRemark(text: string): void {
  remark = text;
  showStatus();
}
