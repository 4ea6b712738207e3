// One PostgreSQL for a test file, and a new database in it for each test.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import pg from 'pg';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { findPostgres, startPostgres } from '../support/postgres.ts';
import { goWithout } from '../support/programs.ts';

export const soon = (read) => expect.poll(read, { timeout: 15_000, interval: 10 });
export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
export const as = (role, { database }) => ({ database: database.replace('postgres@', `${role}:hunter2@`) });

export function useCluster(settings = async () => ({})) {
  let databases = 0;
  const cluster = {
    postgres: undefined,
    place(clauses = '') {
      const name = `test_${++databases}`;
      cluster.postgres.sql(`CREATE DATABASE ${name} ${clauses}`);
      return { database: cluster.postgres.url.replace(/postgres$/, name) };
    },
    sql: ({ database }, script) => cluster.postgres.sql(`\\connect ${database}\n${script}`),
    /** A session that runs `script` and then keeps its transaction and locks until the test or the caller ends it. */
    async hold({ database }, script) {
      const client = new pg.Client(database).on('error', () => {});
      onTestFinished(() => client.end());
      await client.connect();
      await client.query(script);
      return client;
    },
  };
  beforeAll(async () => {
    if (findPostgres()) cluster.postgres = await startPostgres(await settings());
  });
  // A test that failed may have left it stopped.
  beforeEach(async (context) => {
    await (cluster.postgres?.start() ?? goWithout("PostgreSQL's initdb", context));
  });
  afterAll(() => cluster.postgres?.remove());
  return cluster;
}

/** The same database through a line that can fail. `drops` sees each packet, and true cuts the connection instead. */
export async function faultyLine({ database }) {
  const url = new URL(database);
  const sockets = new Set();
  const line = {
    isUp: true,
    isDeaf: false,
    /** Nothing passes, not even the end of a connection. */
    isSilent: false,
    /** Given a packet for the database, how many of its bytes pass before that one connection is silent for good. */
    stallsAfter: (_packet) => undefined,
    /** The speed of answers. At 0 they are not even read. */
    bytesPerSecond: Infinity,
    drops: (_packet, _isAnswer) => false,
    options: { database },
    cut() {
      line.isUp = false;
      for (const socket of sockets) socket.destroy();
    },
  };
  const port = Number(url.port);
  const server = createServer({ noDelay: true }, (client) => {
    if (!line.isUp) return void client.destroy();
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    let isStalled = false;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => line.isSilent || isStalled || to.destroy());
      from.on('data', (packet) => {
        const text = packet.toString('latin1');
        if (isStalled) return;
        const passing = from === client ? line.stallsAfter(text) : undefined;
        isStalled = passing !== undefined;
        if (isStalled) return void to.write(packet.subarray(0, passing));
        if (from === upstream && line.bytesPerSecond < Infinity) {
          from.pause();
          if (line.bytesPerSecond > 0) setTimeout(() => from.resume(), (1000 * packet.length) / line.bytesPerSecond);
        }
        if (line.drops(text, from === upstream)) from.destroy();
        else if (line.isSilent) return;
        // A notification is a message of type A that, between statements, comes on its own.
        else if (!(line.isDeaf && from === upstream && /^A\0\0\0.{5}nearmost\0\0$/s.test(text))) to.write(packet);
      });
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    line.cut();
    server.close();
  });
  url.port = server.address().port;
  line.options = { database: url.href };
  return line;
}
