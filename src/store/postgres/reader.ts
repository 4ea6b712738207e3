import type { Reader } from '../reader.ts';
import { decodeItem } from '../record.ts';
import { Connection } from './connection.ts';
import { checkFormat, inspect, type Mark, PAGE_BY_INDEX } from './schema.ts';

const PAGE_ITEMS = 5000;
/** A page is cut to about this size, judged by the one before. */
const PAGE_CHARS = 4_000_000;
const PAGE_MS = 15_000;

export const BEGIN_SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY';

/** Reads through a transaction that sees one moment. */
export async function readTables(connection: Connection): Promise<Omit<Reader, 'close'> & Mark> {
  const [state] = await connection.query<{ format: number; head: string; token: string; clock: string }>(
    'SELECT * FROM nearmost.state',
  );
  checkFormat(connection, state.format);
  await connection.query(PAGE_BY_INDEX);
  const rows = await connection.query<{ name: string; settings: string }>('SELECT * FROM nearmost.collections');
  return {
    head: Number(state.head),
    token: state.token,
    clock: Number(state.clock),
    collections: new Map(rows.map(({ name, settings }) => [name, JSON.parse(settings)])),
    async *items(collection) {
      for (let after = '-1', limit = 64; ; ) {
        const page = await connection.query<{ rank: string; record: string }>(
          'SELECT rank, record FROM nearmost.items WHERE collection = $1 AND rank > $2 ORDER BY rank LIMIT $3',
          [collection, after, limit],
          PAGE_MS,
        );
        yield page.map(({ rank, record }) => decodeItem(Number(rank), record));
        if (page.length < limit) return;
        const chars = page.reduce((sum, { record }) => sum + record.length, 0);
        after = page[page.length - 1].rank;
        limit = Math.min(PAGE_ITEMS, Math.ceil((limit * PAGE_CHARS) / chars));
      }
    },
  };
}

/** Creates nothing, so a role that may only read can take a backup. */
export async function readPostgres(url: string): Promise<Reader | undefined> {
  const connection = new Connection(url);
  try {
    await connection.open();
    await connection.query(BEGIN_SNAPSHOT);
    if ((await inspect(connection)).hasTables) {
      return { ...(await readTables(connection)), close: async () => connection.close() };
    }
  } catch (error) {
    connection.close();
    throw error;
  }
  connection.close();
  return undefined;
}
