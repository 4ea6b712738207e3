// Keeps one part of the page up to date: one run at a time and then the latest, and another after a failure that may pass.
import { ApiError } from './api.ts';
import type { Report } from './status.ts';

/** A run counts as waiting after this long. One that the user didn't ask for gets longer. */
const SLOW_MS = { foreground: 700, background: 3000 };
/** The server ends a query sooner, so by then the connection is dead. */
const TIMEOUT_MS = 70_000;
const RETRY_MS = { least: 500, most: 5000 };

export interface RunOptions {
  signal: AbortSignal;
  /** The user didn't ask for this run. */
  isBackground: boolean;
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), ms);
  });
}

/** The same request would be refused again. A collection that is missing may come back. */
export function isRefusal(error: unknown): boolean {
  const status = error instanceof ApiError ? error.problem.status : 0;
  return status >= 400 && status < 500 && ![404, 408, 410, 429].includes(status);
}

export class Task {
  private running?: AbortController;
  private queued?: { isBackground: boolean };
  private failures = 0;
  private timer?: ReturnType<typeof setTimeout>;

  /** The next run in the background starts no sooner than `restMs` after the last one ended. */
  constructor(
    private readonly work: (options: RunOptions) => Promise<void>,
    private readonly report: Report,
    private readonly restMs = 0,
  ) {}

  /** Runs it, after the run under way. So a drag gets answers all the way, however slow the network. */
  request(): void {
    this.queued = { isBackground: false };
    if (!this.running) void this.run();
  }

  /** As `request`, when the data may have changed. A task that has failed keeps to its own times. */
  refresh(): void {
    if (this.failures > 0) return;
    this.queued ??= { isBackground: true };
    if (!this.running && this.timer === undefined) void this.run();
  }

  /** Drops the run under way. A failure stays in sight until the new run ends. */
  restart(): void {
    this.cancel();
    this.request();
  }

  stop(): void {
    this.cancel();
    this.failures = 0;
    this.report();
  }

  /** Also for a failure that comes after the run, as of a tile. */
  fail(error: unknown): void {
    const wait = Math.min(RETRY_MS.least * 2 ** this.failures++, RETRY_MS.most);
    this.report({ state: 'failed', error, retry: () => this.restart() });
    if (this.queued?.isBackground) this.queued = undefined;
    if (isRefusal(error)) return;
    this.queued ??= { isBackground: true };
    this.runAfter(Math.max(wait, error instanceof ApiError ? error.retryAfterMs : 0));
  }

  private cancel(): void {
    this.running?.abort();
    clearTimeout(this.timer);
    this.running = this.queued = this.timer = undefined;
  }

  private runAfter(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.queued && !this.running) void this.run();
    }, ms);
  }

  private async run(): Promise<void> {
    const isBackground = this.queued?.isBackground ?? false;
    this.cancel();
    const running = new AbortController();
    this.running = running;
    const slow = setTimeout(
      () => running.signal.aborted || this.report({ state: 'waiting' }),
      SLOW_MS[isBackground ? 'background' : 'foreground'],
    );
    const timeout = setTimeout(() => running.signal.aborted || this.restart(), TIMEOUT_MS);
    const failure = await this.work({ signal: running.signal, isBackground }).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    clearTimeout(slow);
    clearTimeout(timeout);
    if (running.signal.aborted) return;
    this.running = undefined;
    if (failure) this.fail(failure.error);
    else {
      this.failures = 0;
      this.report();
      this.runAfter(this.restMs);
    }
    if (this.queued?.isBackground === false) void this.run();
  }
}
