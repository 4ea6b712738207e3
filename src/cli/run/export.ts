import { extname } from 'node:path';
import { featureText } from '../../collection/feature.ts';
import { currentTime } from '../../collection/time.ts';
import { InputError, optionError, show } from '../../core/errors.ts';
import { freeSuffix } from '../../io/write/format.ts';
import { isFenceKey } from '../../live/fences/fence.ts';
import { backupLines } from '../../store/backup.ts';
import { DEFAULT_DATA_DIR, readStore, type StoreOptions } from '../../store/open.ts';
import type { Reader } from '../../store/reader.ts';
import type { Cell, ColumnType } from '../../table/cell.ts';
import { type Item, spellingOf } from '../../table/item.ts';
import { type Output, type OutputFlags, openOutput } from '../output.ts';
import { BY_EXTENSION } from '../output-name.ts';
import { namedStore } from '../store-options.ts';

/** The items from their start, each time that it is called. */
type Items = () => AsyncIterable<Item>;

const CHUNK_LENGTH = 262_144;
const CHUNK_ROWS = 256;
const NAMES_SHOWN = 20;
const OWN_TYPES: Record<string, ColumnType | undefined> = { id: 'text', geometry: 'text', expires: 'datetime' };

async function* featureTexts(items: Items): AsyncIterable<string> {
  for await (const item of items()) yield `\n${featureText(item)}`;
}

/** The writer puts the format's own separator between chunks. */
function writeTexts(output: Output, texts: AsyncIterable<string>, separator: string): Promise<void> {
  return output.write({ columns: [] }, async (writer) => {
    let chunk = '';
    const flush = () => writer.write({ bytes: new TextEncoder().encode(chunk), guarded: 0 });
    for await (const text of texts) {
      chunk += (chunk && separator) + text;
      if (chunk.length < CHUNK_LENGTH) continue;
      await flush();
      chunk = '';
    }
    await flush();
  });
}

/** A first pass finds the columns. */
async function writeRows(output: Output, items: Items): Promise<void> {
  const names = new Set<string>();
  const withText = new Set<string>();
  let hasExpiry = false;
  let hasHeight = false;
  let hasShapes = false;
  for await (const { properties, expires, height, geometry } of items()) {
    for (const name in properties) {
      names.add(name);
      if (typeof properties[name] === 'string') withText.add(name);
    }
    hasShapes ||= geometry !== undefined;
    hasHeight ||= height !== undefined;
    hasExpiry ||= expires !== undefined;
  }
  const place = hasShapes ? ['geometry'] : ['lat', 'lon', ...(hasHeight ? ['height'] : [])];
  const own = ['id', ...place, ...(hasExpiry ? ['expires'] : [])];
  // The item's own columns keep their names, so that the file is read back by the right ones.
  const taken = new Set([...own, ...names]);
  const columns = [...own, ...[...names].map((name) => (own.includes(name) ? name + freeSuffix([name], taken) : name))];
  // Where no value is text, any text below is the spelling of a number.
  const types = [
    ...own.map((name) => OWN_TYPES[name] ?? 'number'),
    ...[...names].map((name) => (withText.has(name) ? 'text' : 'untyped')),
  ];
  const geometryColumn = hasShapes ? own.indexOf('geometry') : undefined;
  return output.write({ columns, types, geometryColumn, hasPlaces: true }, async (writer) => {
    let count = 0;
    for await (const { id, lat, lon, height, geometry, properties, spellings, expires } of items()) {
      const row: Cell[] = [id];
      if (hasShapes)
        row.push(geometry ?? { type: 'Point', coordinates: height === undefined ? [lon, lat] : [lon, lat, height] });
      else row.push(lat, lon, ...(hasHeight ? [height] : []));
      if (hasExpiry) row.push(expires === undefined ? undefined : new Date(expires).toISOString());
      for (const name of names) {
        const spelling = output.format === 'json' ? undefined : spellingOf(spellings, name);
        row.push(spelling ?? (Object.hasOwn(properties, name) ? properties[name] : undefined));
      }
      writer.encoder.row(row, lat, lon);
      if (++count % CHUNK_ROWS === 0) await writer.write(writer.encoder.take());
    }
    await writer.write(writer.encoder.take());
  });
}

/** With the items that have expired but are not yet deleted, since their fences still owe them an exit. */
async function writeAll(reader: Reader, flags: OutputFlags): Promise<void> {
  if ((flags.format ?? BY_EXTENSION.get(extname(flags.output ?? '').toLowerCase()) ?? 'ndjson') !== 'ndjson') {
    throw optionError('--all writes NDJSON. Name the file .ndjson, or give --collection for another format.');
  }
  async function* itemsOf(name: string) {
    for await (const batch of reader.items(name)) yield* batch;
  }
  async function* lines() {
    for (const [name, settings] of reader.collections)
      yield* backupLines(name, settings, itemsOf(name), reader.collections.size);
  }
  await writeTexts(await openOutput({ ...flags, format: 'ndjson', durable: true }, []), lines(), '');
}

/** One collection or, if none is named, all. */
export async function exportStored(flags: OutputFlags & StoreOptions & { collection?: string }): Promise<void> {
  const { collection } = flags;
  const { dataDir = DEFAULT_DATA_DIR, database } = namedStore(flags) ?? {};
  const [place, option] = database === undefined ? [dataDir, '--data-dir'] : ['the database', '--database'];
  const reader = await readStore({ dataDir, database });
  try {
    if (!reader?.collections.size) throw new InputError(`Nothing is stored in ${place}. Check ${option}.`);
    if (collection === undefined) return await writeAll(reader, flags);
    const collections = new Map([...reader.collections].filter(([name]) => !isFenceKey(name)));
    const settings = collections.get(collection);
    if (settings === undefined) {
      const names = [...collections.keys()].slice(0, NAMES_SHOWN).map((name) => show(name));
      const cure = `Try one of ${names.join(', ')}`;
      throw new InputError(`In ${place} there is no collection ${show(collection)}. ${cure}.`);
    }
    const now = currentTime();
    const items = async function* () {
      for await (const batch of reader.items(collection))
        yield* batch.filter(({ expires = Infinity }) => expires > now);
    };
    const isNamed = flags.output !== undefined && flags.output !== '-';
    const format = flags.format ?? (isNamed ? undefined : 'ndjson');
    const output = await openOutput({ ...flags, format, durable: true }, []);
    if (output.format === 'ndjson') await writeTexts(output, backupLines(collection, settings, items()), '');
    else if (output.format === 'geojson') await writeTexts(output, featureTexts(items), ',');
    else await writeRows(output, items);
  } finally {
    await reader?.close();
  }
}
