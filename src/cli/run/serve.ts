import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { fileURLToPath } from 'node:url';
import { Catalog } from '../../catalog/catalog.ts';
import { EVERY_COLLECTION } from '../../catalog/grants/grants.ts';
import { optionError, show } from '../../core/errors.ts';
import { keyOf, publicGrant } from '../../http/access/callers.ts';
import { isLoopback } from '../../http/access/origins.ts';
import { createLog, type Log, type LogLevel } from '../../http/log.ts';
import { createRouter } from '../../http/router.ts';
import { type Listener, listen } from '../../http/server.ts';
import { clearAbandonedFolders } from '../../http/uploads/folder.ts';
import { openStore, readStore, type StoreOptions } from '../../store/open.ts';
import { FLAG_WORDING } from '../flags.ts';
import { namedStore } from '../store-options.ts';
import { type FileOptions, loadFiles } from './served-files.ts';

interface ServeOptions extends FileOptions, StoreOptions {
  port: number;
  host: string;
  publicUrl?: string;
  basemap?: string;
  allowHost?: string[];
  cors?: string[];
  publicRead?: boolean;
  public?: string[];
  rateLimit?: number;
  trustProxy?: string[];
  webhookHost?: string[];
  logLevel: LogLevel;
}

const CITIES = fileURLToPath(new URL('../../../data/cities.csv', import.meta.url));
/** From a signal until the process ends, even if the store never answers. */
const STOP_DEADLINE_MS = 25_000;

const needsKey = (cause: string) =>
  optionError(
    `${cause}, other machines could read and change everything. Set NEARMOST_API_KEY to a long secret, ` +
      'and add --public NAME or --public-read if anyone may read.',
  );

/** The address that is checked is the one that is listened on, whatever the name resolves to later. */
async function resolveHost(host: string, hasKey: boolean): Promise<string> {
  const address = host === '' ? undefined : (await lookup(host).catch(() => undefined))?.address;
  if (!address) throw optionError(`--host ${show(host)} has no address. Give one such as 127.0.0.1.`);
  if (hasKey || isLoopback(address)) return address;
  throw needsKey(`On ${host}`);
}

/** The bundled cities must never hide a collection of the user's own. */
async function hasOwnCities(): Promise<boolean> {
  const reader = await readStore({});
  const isStored = reader?.collections.has('cities') ?? false;
  await reader?.close();
  return isStored;
}

async function filesToServe(files: string[], options: ServeOptions) {
  const isPlain = files.length === 0 && namedStore(options) === undefined;
  if (isPlain && !(await hasOwnCities())) return loadFiles([CITIES], { label: 'country', ...options });
  if (files.length === 0 && options.time !== undefined) {
    throw optionError('--time is for files. Set it for a stored collection with PUT /collections/NAME.');
  }
  if (files.length === 0 && options.label !== undefined) {
    throw optionError('--label is for files. Label a stored collection with PUT /collections/NAME.');
  }
  return loadFiles(files, options);
}

/** A request that has an answer. It names no stored place, since standard output often ends up in a log. */
function examplePath(catalog: Catalog): string {
  const [first] = catalog.list();
  if (first === undefined) return '/collections';
  const path = `/collections/${encodeURIComponent(first.name)}`;
  if (first.geometry.dimensions !== undefined) return `${path}/items`;
  return `${path}/${first.settings.label === undefined ? 'nearest' : 'classify'}?lat=48.85&lon=2.35`;
}

/** It is no error, because the collection may be created later. */
function warnOfUnknownPublic(catalog: Catalog, listed: string[], log: Log): void {
  for (const { collection } of listed.map(publicGrant)) {
    if (collection === EVERY_COLLECTION || catalog.find(collection)) continue;
    log.warn({ collection }, '--public names no collection: check the name, or create it and it will be public');
  }
}

function stopOnSignals(listener: Listener, catalog: Catalog, log: Log): void {
  let isStopping = false;
  // Later signals are ignored: under npm, one Ctrl-C arrives twice.
  async function stop(signal: string): Promise<void> {
    if (isStopping) return;
    isStopping = true;
    log.info({ signal }, 'stopping');
    setTimeout(() => {
      log.error({ queuedWrites: catalog.health().queuedWrites }, 'the store did not close in time');
      process.exit(1);
    }, STOP_DEADLINE_MS).unref();
    if (!(await listener.stop())) log.warn({}, 'cut off connections that did not finish in time');
    await catalog.close();
    log.info({}, 'stopped');
    // An index that is being rebuilt is of no more use.
    process.exit(0);
  }
  process.on('SIGINT', stop).on('SIGTERM', stop);
}

export async function serve(files: string[], options: ServeOptions): Promise<void> {
  const { port, host, publicUrl, allowHost, cors, publicRead, basemap } = options;
  const apiKey = keyOf();
  if (publicUrl !== undefined && apiKey === undefined) throw needsKey('Through the proxy at --public-url');
  const address = await resolveHost(host, apiKey !== undefined);
  // Off loopback the key keeps pages out, and clients come by names that can't be foreseen, such as a container's.
  const names = allowHost ?? (isLoopback(address) ? [] : undefined);
  const allowedHosts = names?.concat(isIP(host) ? [] : host);

  await clearAbandonedFolders();
  const log = createLog(options.logLevel);
  const catalog = await Catalog.open({
    files: await filesToServe(files, options),
    store: await openStore({ ...namedStore(options), log }),
    webhookHosts: options.webhookHost,
    wording: FLAG_WORDING,
    log,
  });
  try {
    const router = createRouter(catalog, {
      apiKey,
      publicRead,
      public: options.public,
      rateLimit: options.rateLimit,
      trustedProxies: options.trustProxy,
      cors,
      allowedHosts,
      publicUrl,
      basemap,
      log,
      wording: FLAG_WORDING,
    });
    warnOfUnknownPublic(catalog, options.public ?? [], log);
    const listener = await listen(router, { port, host: address });
    stopOnSignals(listener, catalog, log);
    log.info({ url: listener.url, collections: catalog.list().length, hasKey: apiKey !== undefined }, 'listening');
    const reachable = listener.url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, '//localhost:');
    console.log(
      `Listening on ${listener.url}\nOpen the map at ${publicUrl ?? reachable}/\nTry ${reachable}${examplePath(catalog)}`,
    );
  } catch (error) {
    await catalog.close();
    throw error;
  }
}
