// Hears of writes as they happen, by a watch. `EventSource` can't send the key in a header, so the stream is read with fetch.
import { createParser } from 'eventsource-parser';
import { api, ROOT } from './api.ts';

/** The server sends a comment every 15 s, so a stream that is silent for this long is dead. */
const SILENCE_MS = 40_000;

export class Watch {
  /** Since its snapshot came. */
  isLive = false;
  private silence?: ReturnType<typeof setTimeout>;
  private open?: { path: string; controller: AbortController };
  /** A browser has six connections to a host for all its tabs, so only the tab that was used last keeps a stream. */
  private readonly tabs = new BroadcastChannel(`nearmost watch ${ROOT}`);
  private hasTurn = true;

  constructor(private readonly onChange: () => void) {
    this.tabs.onmessage = () => {
      this.hasTurn = false;
      this.close();
    };
    addEventListener('focus', () => {
      this.hasTurn = true;
    });
    document.addEventListener('visibilitychange', () => {
      if (document.hidden) this.close();
      else this.hasTurn = true;
    });
  }

  /** Watches a list of items, or nothing. A stream that was refused or has ended is opened again by the next call. */
  follow(path: string | undefined): void {
    if (path === this.open?.path) return;
    this.close();
    if (path === undefined || document.hidden || !this.hasTurn) return;
    const controller = new AbortController();
    this.open = { path, controller };
    this.tabs.postMessage('opened');
    // The page polls while it has no stream, and reports any failure from there.
    void this.read(path, controller.signal)
      .catch(() => {})
      .then(() => controller.signal.aborted || this.close());
  }

  private close(): void {
    this.open?.controller.abort();
    this.open = undefined;
    this.isLive = false;
    clearTimeout(this.silence);
  }

  private async read(path: string, signal: AbortSignal): Promise<void> {
    const response = await api.fetch(path, { headers: { Accept: 'text/event-stream' }, signal, isBackground: true });
    const parser = createParser({
      onEvent: () => {
        this.isLive = !signal.aborted;
        this.onChange();
      },
    });
    const reader = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      clearTimeout(this.silence);
      this.silence = setTimeout(() => this.close(), SILENCE_MS);
      parser.feed(part.value);
    }
  }
}
