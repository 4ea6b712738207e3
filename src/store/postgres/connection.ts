import pg from 'pg';
import { Refusal } from '../../collection/errors.ts';
import { InputError } from '../../search/errors.ts';
import { takeTurns } from './turns.ts';

const CONNECT_MS = 3000;
/** A database that has not answered a small statement by then counts as away. */
const PATIENCE_MS = 5000;
export const LOCK_MS = 10_000;
const DISK_FULL = '53100';
const LOCK_NOT_AVAILABLE = '55P03';

/** A role's own limits would cut off a load or an export. They go by name, since some releases lack some. */
const SESSION = `SET statement_timeout = 0; SET lock_timeout = ${LOCK_MS}; SET jit = off;
  SET default_transaction_isolation = 'read committed';
  SELECT set_config(name, '0', false) FROM unnest('{idle_in_transaction_session_timeout,transaction_timeout}'::text[]) name
  WHERE current_setting(name, true) IS NOT NULL`;

/** Where a URL points, with nothing secret. */
function placeOf(url: string): string {
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error();
    const { host, port, database } = new pg.Client(url);
    // An unescaped "/" or "?" in a password turns the rest of it into a path or a query.
    const rest = url.replace(/^[^/]*\/\/[^/?#]*/, '').replace(/[?&](user|password)=[^&]*/g, '');
    if (rest.includes('@') || /password=/i.test(database ?? '')) throw new Error();
    return `${host}:${port}/${database}`;
  } catch (error) {
    const { path, code } = error as NodeJS.ErrnoException;
    if (path) throw new InputError(`The database URL names the file ${path}, which can't be read (${code}).`);
    throw new InputError(
      'The database URL must look like postgres://user:password@host:5432/name, with any "@", "/", "?" or "#" in ' +
        'the password or the name percent-encoded.',
    );
  }
}

/** One session at a time. Any failure ends it, and with it its transaction and its locks; `open` starts the next. */
export class Connection {
  readonly place: string;
  private client: pg.Client | undefined;
  private readonly inTurn = takeTurns();

  constructor(
    private readonly url: string,
    private readonly onEvent: () => void = () => {},
  ) {
    this.place = placeOf(url);
  }

  /** True if this started a new session. */
  async open(): Promise<boolean> {
    if (this.client) return false;
    const client = new pg.Client({
      connectionString: this.url,
      connectionTimeoutMillis: CONNECT_MS,
      fallback_application_name: 'nearmost',
      keepAlive: true,
    });
    client.on('notification', this.onEvent).on('error', () => {
      if (this.client === client) this.close();
    });
    await client.connect().catch((error) => this.fail(error));
    this.client = client;
    await this.query(SESSION);
    return true;
  }

  /** Never reconnects, so no statement runs outside the transaction that it was meant for. */
  query<Row = never>(text: string, values?: unknown[], patience = PATIENCE_MS): Promise<Row[]> {
    const { client } = this;
    return this.inTurn(() => this.run<Row>(client, text, values, patience));
  }

  private async run<Row>(
    client: pg.Client | undefined,
    text: string,
    values: unknown[] | undefined,
    patience: number,
  ): Promise<Row[]> {
    if (client === undefined || client !== this.client) this.fail(new Error('the connection was lost'));
    const statement = { text, values, query_timeout: patience };
    const results = await client.query(statement).catch((error) => this.fail(error, client));
    return ([results].flat().at(-1) as pg.QueryResult).rows;
  }

  close(): void {
    // A polite goodbye would wait for a server that may never answer.
    const { client } = this;
    this.client = undefined;
    client?.end().catch(() => {});
    setTimeout(() => client?.connection.stream.destroy(), 1000).unref();
  }

  /** The driver's error is not kept as the cause, because it may hold the URL. */
  private fail({ code, message }: NodeJS.ErrnoException, client?: pg.Client): never {
    if (client && this.client === client) this.close();
    const database = `The database at ${this.place}`;
    if (code === DISK_FULL) throw new Refusal('full', `${database} has no room left. Free some, then try again.`);
    if (code === LOCK_NOT_AVAILABLE)
      throw new Refusal('unavailable', `${database} is busy with a long write. Try again.`);
    const cause = message === 'Query read timeout' ? 'it did not answer in time' : message || code;
    throw new Refusal('unavailable', `${database} can't be used: ${cause}. Check it and its URL, then try again.`);
  }
}
