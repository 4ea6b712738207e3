import type { Store } from '../collection/store.ts';
import type { Reader } from './reader.ts';

export const DEFAULT_DATA_DIR = 'nearmost-data';

export interface StoreOptions {
  /** The folder of the embedded store. It is created by the first write. */
  dataDir?: string;
}

/** @example await Catalog.open({ store: await openStore({ dataDir: 'fleet-data' }) }) */
export async function openStore({ dataDir = DEFAULT_DATA_DIR }: StoreOptions = {}): Promise<Store> {
  return (await import('./embedded.ts')).openEmbeddedStore(dataDir);
}

/** What is stored at this moment, without keeping any writer waiting. Undefined if nothing ever was. */
export async function readStore({ dataDir = DEFAULT_DATA_DIR }: StoreOptions = {}): Promise<Reader | undefined> {
  return (await import('./embedded.ts')).readEmbeddedStore(dataDir);
}
