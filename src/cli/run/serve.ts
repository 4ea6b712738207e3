import type { AddressInfo } from 'node:net';
import { parse } from 'node:path';
import { Catalog } from '../../collection/catalog.ts';
import { fileCollection } from '../../collection/file.ts';
import { createRouter } from '../../http/router.ts';
import { listen } from '../../http/server.ts';
import { loadPlaces } from '../places.ts';

interface ServeOptions {
  label?: string;
  port: number;
  host: string;
}

export async function serve(files: string[], options: ServeOptions): Promise<void> {
  const collections = [];
  for (const file of files)
    collections.push(await fileCollection(parse(file).name, await loadPlaces(file, {}), options));

  const server = await listen(createRouter(await Catalog.open({ files: collections })), options);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());

  const { address, family, port } = server.address() as AddressInfo;
  const origin = `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  console.log(`Listening on ${origin}\nTry ${origin}/collections`);
}
