// The tables, in format version 1.
//
//   state        one row. Whoever locks it is the only writer, so commits reach the feed in order and with no gap
//   collections  name, and settings as JSON
//   items        by collection and rank, each a record (see ../record.ts)
//   feed         recent commits, each as one or more consecutive rows (see feed.ts)
import { InputError } from '../../search/errors.ts';
import type { Connection } from './connection.ts';

const FORMAT = 1;
/** Any number would do, as long as every release uses the same. */
const CREATION_LOCK = 0x6e6561726d6f;
/** Writers queue here before they lock the state row, because a row's lock is not granted in order of arrival. */
export const WRITE_LOCK = CREATION_LOCK + 1;

/** Just after a bulk write the planner has no statistics, and would read a whole collection for each page. */
export const PAGE_BY_INDEX = 'SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off';

const TABLES = `
  CREATE TABLE nearmost.state (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    format integer NOT NULL, head bigint NOT NULL, token text NOT NULL, clock bigint NOT NULL);
  INSERT INTO nearmost.state VALUES (true, ${FORMAT}, 0, '', 0);
  CREATE TABLE nearmost.collections (name text COLLATE "C" PRIMARY KEY, settings text NOT NULL);
  CREATE TABLE nearmost.items (
    collection text COLLATE "C", rank bigint, record text NOT NULL, PRIMARY KEY (collection, rank)
  ) WITH (fillfactor = 80);
  CREATE TABLE nearmost.feed (
    position bigint PRIMARY KEY, at timestamptz NOT NULL DEFAULT clock_timestamp(),
    part text NOT NULL, ranks text NOT NULL, records text NOT NULL);
  ALTER TABLE nearmost.feed ALTER ranks SET STORAGE EXTERNAL, ALTER records SET STORAGE EXTERNAL`;

/** How far the store has come. The token is new with each commit, so it tells a history from a restored copy's. */
export interface Mark {
  head: number;
  token: string;
}

export function checkFormat({ place }: Connection, format: number): void {
  if (format === FORMAT) return;
  throw new InputError(
    `The database at ${place} is in format ${format}, and this Nearmost reads ${FORMAT}. Upgrade Nearmost.`,
  );
}

export async function inspect(connection: Connection) {
  const [found] = await connection.query<{ hasSchema: boolean; hasTables: boolean; encoding: string }>(`
    SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'nearmost') AS "hasSchema",
      EXISTS (SELECT FROM pg_tables WHERE schemaname = 'nearmost' AND tablename = 'state') AS "hasTables",
      current_setting('server_encoding') AS encoding`);
  return found;
}

/** Safe when several processes start together. Where the schema exists, it needs no right to create one. */
export async function createTables(connection: Connection): Promise<void> {
  await connection.query(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${CREATION_LOCK})`);
  const { hasSchema, hasTables, encoding } = await inspect(connection);
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new InputError(
      `The database at ${connection.place} is in ${encoding}, which can't hold all text. Use one in UTF8.`,
    );
  }
  if (!hasSchema) await connection.query('CREATE SCHEMA nearmost');
  if (!hasTables) await connection.query(TABLES);
  await connection.query('COMMIT');
}
