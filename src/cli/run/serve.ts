import type { AddressInfo } from 'node:net';
import { parse } from 'node:path';
import { FileCollection } from '../../http/file-collection.ts';
import { createRouter } from '../../http/router.ts';
import { listen } from '../../http/server.ts';
import { loadPlaces } from '../places.ts';

interface ServeOptions {
  label?: string;
  port: number;
  host: string;
}

/** A request that is sure to have an answer. */
function examplePath(collection: FileCollection | undefined): string {
  if (!collection?.index.size) return '/collections';
  const { name, label, index } = collection;
  const route = label === undefined ? 'nearest' : 'classify';
  return `/collections/${encodeURIComponent(name)}/${route}?lat=${index.points.lat[0]}&lon=${index.points.lon[0]}`;
}

export async function serve(files: string[], options: ServeOptions): Promise<void> {
  const collections: FileCollection[] = [];
  for (const file of files)
    collections.push(new FileCollection(parse(file).name, await loadPlaces(file, {}), options.label));

  const server = await listen(createRouter(collections), options);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());

  const { address, family, port } = server.address() as AddressInfo;
  const origin = `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  console.log(`Listening on ${origin}\nTry ${origin}${examplePath(collections[0])}`);
}
