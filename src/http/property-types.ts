// Which properties a collection has, judged by its first items.
import type { Collection } from '../collection/collection.ts';
import { inSlices } from '../collection/slices.ts';

const SAMPLE_ITEMS = 1000;
const MOST_NAMES = 1000;

type Types = Map<string, string>;
const samples = new WeakMap<Collection, { revision: number; types: Promise<Types> }>();

async function sample(collection: Collection): Promise<Types> {
  const types: Types = new Map();
  await inSlices(await collection.list({ limit: SAMPLE_ITEMS }), ({ properties }) => {
    for (const name in properties) {
      const value = properties[name];
      const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
      const known = types.get(name);
      if (known === undefined ? types.size < MOST_NAMES : known === 'null') types.set(name, type);
      else if (known !== undefined && type !== known && type !== 'null') types.set(name, 'mixed');
    }
  });
  return types;
}

/** JSON's name for each property's type, or "mixed". */
export function propertyTypes(collection: Collection): Promise<Types> {
  const { revision } = collection;
  const known = samples.get(collection);
  if (known?.revision === revision) return known.types;
  const types = sample(collection);
  samples.set(collection, { revision, types });
  return types;
}
