import type { Reader } from '../reader.ts';
import { decodeItem } from '../record.ts';
import { Connection, DatabaseFailure, SILENCE_MS } from './connection.ts';
import { COUNT_ROWS, isNew, type Mark, PAGE_BY_INDEX, readState, SUPERSEDED } from './schema.ts';

const PAGE_ITEMS = 5000;
/** A page is cut to about this size, judged by the one before. */
const PAGE_CHARS = 4_000_000;
/** Records may be far larger than those of the page before, so any that start past twice that size come as null. */
const SELECT_PAGE = `SELECT rank, CASE WHEN sum(octet_length(record)) OVER (ORDER BY rank ROWS UNBOUNDED PRECEDING)
    - octet_length(record) < ${2 * PAGE_CHARS} THEN record END AS record
  FROM nearmost.items WHERE collection = $1 AND rank > $2 ORDER BY rank LIMIT $3`;
/** The database is silent while it counts, so it is given time by a pace that a slow disk keeps. */
const COUNTED_ROWS_PER_MS = 20;

/** The locks come before the snapshot, or a restore could swap in a table whose rows the snapshot doesn't see. */
const BEGIN_SNAPSHOT = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  LOCK nearmost.state, nearmost.items, nearmost.collections IN ACCESS SHARE MODE`;

/** Catches what the keys can't show: a restore of data only, or one that went on after an error. */
async function checkRowCount(connection: Connection, written: number): Promise<void> {
  const silenceMs = SILENCE_MS + written / COUNTED_ROWS_PER_MS;
  const [{ found }] = await connection.query<{ found: string }>(`SELECT ${COUNT_ROWS} AS found`, [], silenceMs);
  if (Number(found) === written) return;
  throw new DatabaseFailure(
    `The database at ${connection.place} holds no whole store: it has ${found} rows where ${written} were written. ` +
      'Wait for the restore to end, or run pg_restore --clean again. ' +
      `If the tables were edited on purpose, run UPDATE nearmost.state SET row_count = ${found}.`,
  );
}

async function supersededRanks(connection: Connection): Promise<Set<string>> {
  const rows = await connection.query<{ collection: string; rank: string }>(SUPERSEDED, [], Infinity);
  return new Set(rows.map(({ collection, rank }) => `${rank} ${collection}`));
}

/** Starts a transaction that sees a whole store at one moment, in either format, and reads through it. */
export async function readTables(connection: Connection): Promise<Omit<Reader, 'close'> & Mark> {
  await connection.query(BEGIN_SNAPSHOT);
  const state = await readState(connection);
  const superseded = state.format === 1 ? await supersededRanks(connection) : undefined;
  if (state.format > 1) await checkRowCount(connection, Number(state.row_count));
  await connection.query(PAGE_BY_INDEX);
  const rows = await connection.query<{ name: string; settings: string }>('SELECT * FROM nearmost.collections');
  return {
    head: Number(state.head),
    token: state.token,
    clock: Number(state.clock),
    collections: new Map(rows.map(({ name, settings }) => [name, JSON.parse(settings)])),
    async *items(collection) {
      for (let after = '-1', limit = 64; ; ) {
        const asked = await connection.query<{ rank: string; record: string }>(
          SELECT_PAGE,
          [collection, after, limit],
          3 * SILENCE_MS,
        );
        const page = asked.filter(({ record }) => record !== null);
        yield page
          .filter(({ rank }) => !superseded?.has(`${rank} ${collection}`))
          .map(({ rank, record }) => decodeItem(Number(rank), record));
        if (page.length === asked.length && page.length < limit) return;
        const chars = page.reduce((sum, { record }) => sum + record.length, 0);
        after = page[page.length - 1].rank;
        limit = Math.min(PAGE_ITEMS, Math.ceil((page.length * PAGE_CHARS) / chars));
      }
    },
  };
}

/** Creates and migrates nothing, so a role that may only read can take a backup. */
export async function readPostgres(url: string): Promise<Reader | undefined> {
  const connection = new Connection(url);
  try {
    await connection.open();
    if (!(await isNew(connection))) return { ...(await readTables(connection)), close: async () => connection.close() };
  } catch (error) {
    connection.close();
    throw error;
  }
  connection.close();
  return undefined;
}
