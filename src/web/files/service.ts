// The requests that send a file, and what the page reads of their answers.
import { ApiError, api, pathOf, type Query } from '../api.ts';
import { checkReadable } from './bundle.ts';

export interface FileReport {
  format: string;
  coordinates: string;
  points: number;
  shapes: number;
  bounds?: [west: number, south: number, east: number, north: number];
  skipped: number;
  skippedRows: { line: number; cause: string }[];
  notes: string[];
  columns: { name: string; type: string; role?: string; empty: number; commonest: { value: string }[] }[];
}

/** A refusal has these too, as far as they are known. */
export interface Choices {
  columns?: string[];
  sheets?: string[];
  taken?: Record<string, string>;
  swapped?: Record<string, string>;
}

export interface Preview extends Choices {
  report: FileReport;
  label?: string;
  sample: GeoJSON.FeatureCollection<GeoJSON.Geometry, { label: string | null }>;
}

export interface AnswerReport {
  rows: number;
  labeled: number;
  skipped: number;
  notes: string[];
}

const RETRY_MS = 400;
const MOST_TRIES = 8;

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));
export const statusOf = (error: unknown) => (error instanceof ApiError ? error.problem.status : undefined);

async function send(method: string, path: string, file: File, signal: AbortSignal, headers = {}): Promise<Response> {
  await checkReadable(file);
  return api.fetch(path, {
    method,
    body: file,
    headers: { 'Content-Type': 'application/octet-stream', ...headers },
    signal,
  });
}

export async function previewFile(file: File, reading: Record<string, string>, signal: AbortSignal): Promise<Preview> {
  const path = `preview?${new URLSearchParams({ filename: file.name, ...reading })}`;
  for (let tries = 1; ; tries++) {
    try {
      return await (await send('POST', path, file, signal)).json();
    } catch (error) {
      // The preview that this one overtook may still hold the server's only reader.
      if (statusOf(error) !== 503 || tries === MOST_TRIES) throw error;
      await pause();
    }
  }
}

/** Gives undefined only if `cancel` came in time, so that nothing was written. */
export async function storeFile(file: File, name: string, query: Query, mayReplace: boolean, cancel: AbortSignal) {
  const upload = crypto.getRandomValues(new Uint32Array(2)).join('-');
  const sending = new AbortController();
  let isSettled = false;
  // A "no" may only mean that the file has not arrived yet.
  async function askToCancel(): Promise<void> {
    const path = pathOf(name, `uploads/${upload}`);
    for (; !isSettled; await pause()) {
      const answer = await api
        .json<{ cancelled: boolean }>(path, { method: 'DELETE', isBackground: true })
        .catch(() => undefined);
      if (answer?.cancelled) return sending.abort();
    }
  }
  cancel.addEventListener('abort', askToCancel);
  try {
    const path = pathOf(name, 'file', { filename: file.name, ...query, upload, replace: String(mayReplace) });
    const response = await send('PUT', path, file, sending.signal, mayReplace ? {} : { 'If-None-Match': '*' });
    return ((await response.json()) as { collection: { count: number } }).collection;
  } catch (error) {
    if (sending.signal.aborted || (cancel.aborted && statusOf(error) === 409)) return undefined;
    throw error;
  } finally {
    isSettled = true;
  }
}

export async function labelFile(file: File, collection: string, query: Query, signal: AbortSignal) {
  const path = pathOf(collection, 'classify/file', { filename: file.name, ...query });
  const response = await send('POST', path, file, signal);
  const report: AnswerReport = JSON.parse(decodeURIComponent(response.headers.get('Nearmost-Report') as string));
  return { report, labeled: await response.blob() };
}
