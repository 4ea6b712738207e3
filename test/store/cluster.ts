// One PostgreSQL for a test file, and a new database in it for each test.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, beforeEach, onTestFinished } from 'vitest';
import { findPostgres, startPostgres } from '../support/postgres.ts';
import { goWithout } from '../support/programs.ts';

export function useCluster() {
  let databases = 0;
  const cluster = {
    postgres: undefined,
    place(clauses = '') {
      const name = `test_${++databases}`;
      cluster.postgres.sql(`CREATE DATABASE ${name} ${clauses}`);
      return { database: cluster.postgres.url.replace(/postgres$/, name) };
    },
    sql: ({ database }, script) => cluster.postgres.sql(`\\connect ${database}\n${script}`),
  };
  beforeAll(async () => {
    if (findPostgres()) cluster.postgres = await startPostgres();
  });
  beforeEach((context) => void (cluster.postgres ?? goWithout("PostgreSQL's initdb", context)));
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
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => line.isSilent || to.destroy());
      from.on('data', (packet) => {
        const text = packet.toString('latin1');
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
