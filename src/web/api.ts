// The one way to the service. The key lives in this tab's session storage, and goes to no other address.
import { byId } from './dom.ts';

/** The page's script is served from `web/` under the service's root, wherever that is mounted. */
export const ROOT = new URL('..', (document.currentScript as HTMLScriptElement).src).href;
const KEY_SLOT = `nearmost key ${ROOT}`;
export const NO_ANSWER = "The server doesn't answer. Check that it is still running.";

export interface Problem {
  status: number;
  detail: string;
  option?: string;
  columns?: string[];
}

export class ApiError extends Error {
  constructor(
    readonly problem: Problem,
    readonly retryAfterMs = 0,
  ) {
    super(problem.detail);
  }
}

/** A browser that blocks site data throws on any use of the storage. The key then lasts until the page is left. */
function inStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

let key = inStorage((storage) => storage.getItem(KEY_SLOT));
let asking: Promise<boolean> | undefined;

function setKey(text: string): void {
  key = text;
  inStorage((storage) => storage.setItem(KEY_SLOT, text));
}

/** False if the user gives none. Requests that are refused together share one dialog. */
export function askForKey(wasRefused = false): Promise<boolean> {
  asking ??= new Promise((resolve) => {
    const [dialog, input] = [byId<HTMLDialogElement>('key-dialog'), byId<HTMLInputElement>('key')];
    byId('key-wrong').hidden = !wasRefused;
    byId('key-cancel').onclick = () => dialog.close();
    dialog.returnValue = '';
    dialog.onclose = () => {
      const isGiven = dialog.returnValue === 'use';
      if (isGiven) setKey(input.value.trim());
      input.value = '';
      asking = undefined;
      resolve(isGiven);
    };
    dialog.showModal();
  });
  return asking;
}

const GUARDED = ['collections', 'preview?'];

/** The headers that a request for `url` needs. */
export const credentialsFor = (url: string): Record<string, string> =>
  key && (GUARDED.some((path) => url.startsWith(ROOT + path)) || url === `${ROOT}basemap`)
    ? { Authorization: `Bearer ${key}` }
    : {};

interface ApiInit extends RequestInit {
  /** Nobody is waiting for this request, so it opens no dialog. */
  isBackground?: boolean;
}

async function request(path: string, init: ApiInit = {}): Promise<Response> {
  const url = ROOT + path.replace(/^\//, '');
  const sentKey = key;
  const headers = { ...Object.fromEntries(new Headers(init.headers)), ...credentialsFor(url) };
  const response = await fetch(url, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError({ status: 0, detail: NO_ANSWER });
  });
  if (response.ok) return response;
  const { status } = response;
  // A file that is too large for the public may pass with the key.
  const needsKey = status === 401 || (status === 413 && response.headers.has('WWW-Authenticate'));
  if (needsKey && !init.isBackground) {
    if (key !== sentKey || (await askForKey(Boolean(key)))) return request(path, init);
    if (status === 401 && sentKey) {
      // A wrong key would also shut the user out of what is public.
      setKey('');
      return request(path, { ...init, isBackground: true });
    }
  }
  const problem = await response.json().catch(() => undefined);
  throw new ApiError(
    { detail: `The server answered with status ${status}.`, ...problem, status },
    1000 * Number(response.headers.get('Retry-After')) || 0,
  );
}

export const api = {
  /** `path` is relative to the service's root. Asks for the key when one is needed, and throws `ApiError`. */
  fetch: request,
  json: async <Body>(path: string, init?: ApiInit): Promise<Body> => (await request(path, init)).json(),
  post: <Body>(path: string, body: object, init?: ApiInit): Promise<Body> =>
    api.json(path, {
      ...init,
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
    }),
};

export type Api = typeof api;
export type Query = Record<string, string | number | undefined>;

/** The path of a collection's route. Empty parameters are left out. */
export function pathOf(collection: string, route: string, parameters: Query = {}): string {
  const query = Object.entries(parameters)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([name, value]) => `${name}=${encodeURIComponent(value as string)}`);
  return `collections/${encodeURIComponent(collection)}/${route}${query.length > 0 ? '?' : ''}${query.join('&')}`;
}
