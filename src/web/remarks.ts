// Why the map has nothing to show.
import { parseFilter } from '../filter/parse.ts';
import type { Description } from './answers.ts';

export function whyNoMap(name: string, found: Description | undefined): string {
  if (name === '') return 'There are no collections yet. Drop a file of places on this page to make one.';
  if (!found) return `There is no collection “${name}”. Choose another, or drop a file of places on this page.`;
  if (found.dimensions === undefined) return `“${name}” is empty. Places appear here as they are written.`;
  return `“${name}” holds vectors of ${found.dimensions} numbers, which have no place on a map. Search it through the API, or choose another collection.`;
}

/** A writable collection takes `country = DE` without complaint, since its next item may have a property `DE`. */
export function whyNoMatch(text: string, { properties }: Description): string {
  const filter = parseFilter(text);
  const unknown = filter.properties.filter((name) => !properties.some((known) => known.name === name));
  const cure = unknown.map((name) => filter.quotingCure(name)).find(Boolean);
  return `No place matches the filter.${cure ? ` ${cure}` : ''}`;
}
