import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { readStore } from '../../src/store/open.ts';
import { PostgresStore } from '../../src/store/postgres/store.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';
import { as, faultyLine, soon, useCluster } from './cluster.ts';
import { describeStore } from './conformance.ts';
import { AWKWARD, at, contents, open } from './support.ts';

const cluster = useCluster();
const { place, sql } = cluster;
const everything = async (catalog) => {
  const all = catalog.list().map(async (each) => [each.name, each.settings, await each.list()]);
  return JSON.stringify(await Promise.all(all));
};

async function openWith({ database }, options) {
  const catalog = await Catalog.open({ store: new PostgresStore(database, options) });
  onTestFinished(() => catalog.close());
  return catalog;
}

async function openLogged(options) {
  const lines = [];
  const write = (fields, message) => lines.push(`${message} ${JSON.stringify(fields)}`);
  return { lines, replica: await openWith(options, { log: { info: write, warn: write } }) };
}

describe('conformance', () => describeStore(() => place()));

test('replicas that start together make one schema, and follow every kind of change', async () => {
  const options = place();
  const [a, b, ...others] = await Promise.all([1, 2, 3, 4].map(() => open(options)));
  const many = Array.from({ length: 30_000 }, (_, i) => at(`${i}`, i % 90, 0, { text: 'x'.repeat(600) }));
  await a.upsert('c', [at("a'); DROP TABLE items; --", 1, 2, AWKWARD), at('b')], { create: { label: 'nul\0' } });
  await b.remove('c', 'b');
  await a.replace('large', many, { create: true });
  await b.replace('empty', [], { create: true });
  await a.configure('dropped');
  await b.drop('dropped');
  await a.put('c', at('brief'), { ttl: 0.05 });
  await soon(() => sql(options, "SELECT count(*) FROM nearmost.items WHERE collection = 'c'")).toBe('1');
  for (const replica of [b, ...others, await open(options)])
    await soon(() => everything(replica)).toBe(await everything(a));
  expect(a.list().map(({ name, size }) => [name, size])).toEqual([
    ['c', 1],
    ['empty', 0],
    ['large', 30_000],
  ]);
});

test('writers on the same id through two replicas lose no update', async () => {
  const options = place();
  const replicas = [await open(options), await open(options)];
  await replicas[0].upsert('c', [at('counter', 0, 0, { n: 0 })], { create: true });
  const raise = ({ lat, lon, properties }) => ({ lat, lon, properties: { n: properties.n + 1 } });
  const writer = async (replica) => {
    for (let i = 0; i < 40; i++) await replica.patch('c', 'counter', raise);
  };
  await Promise.all([...replicas, ...replicas].map(writer));
  for (const replica of replicas) await soon(() => replica.get('c').get('counter').properties.n).toBe(160);

  const { version } = replicas[0].get('c').get('counter');
  const writes = replicas.map((each) => each.put('c', at('counter'), { precondition: (now) => now === version }));
  expect((await Promise.allSettled(writes)).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('a replica that hears no notification loses nothing', async () => {
  const options = place();
  const line = await faultyLine(options);
  const [a, deaf] = [await open(options), await open(line.options)];
  line.isDeaf = true;
  await a.upsert('c', [at('a')], { create: true });
  await soon(() => contents(deaf)).toEqual({ c: ['a'] });
});

test('a replica that was cut off answers reads, refuses writes, and reloads past a pruned feed', async () => {
  const options = place();
  const line = await faultyLine(options);
  const away = await open(line.options);
  await away.upsert('c', [at('a'), at('b')], { create: true });
  line.cut();
  await soon(() => away.health().isWritable).toBe(false);
  expect(away.health().lagSeconds).toBeGreaterThan(0);
  await expect(away.put('c', at('refused'))).rejects.toMatchObject({ reason: 'unavailable' });
  expect(await contents(away)).toEqual({ c: ['a', 'b'] });

  await (await open(options)).remove('c', 'a');
  sql(options, "UPDATE nearmost.feed SET at = at - interval '1 hour'");
  await (await open(options)).put('c', at('d'));
  expect(sql(options, 'SELECT count(*) FROM nearmost.feed')).toBe('1');
  line.isUp = true;
  await soon(() => contents(away)).toEqual({ c: ['b', 'd'] });
  await soon(() => away.health()).toMatchObject({ isWritable: true, lagSeconds: 0 });
});

test.each([
  ['answer is acknowledged', true, ['a']],
  ['request is refused', false, []],
])('a commit that loses its %s', async (_, isAnswer, ids) => {
  const options = place();
  const line = await faultyLine(options);
  const replica = await open(line.options);
  await replica.configure('c');
  let hasDropped = false;
  line.drops = (packet, side) => {
    if (hasDropped || side !== isAnswer || !packet.includes('COMMIT\0')) return false;
    hasDropped = true;
    return true;
  };
  const [{ status }] = await Promise.allSettled([replica.put('c', at('a'))]);
  expect([hasDropped, status]).toEqual([true, isAnswer ? 'fulfilled' : 'rejected']);
  for (const each of [replica, await open(options)]) expect(await contents(each)).toEqual({ c: ids });
});

test('a replica follows a database that was restored to another history of the same length', async () => {
  const options = place();
  const line = await faultyLine(options);
  const replica = await open(line.options);
  await replica.upsert('c', [at('lost')], { create: true });
  line.cut();
  sql(options, 'SET client_min_messages = warning; DROP SCHEMA nearmost CASCADE');
  await (await open(options)).upsert('c', [at('kept')], { create: true });
  line.isUp = true;
  await soon(() => contents(replica)).toEqual({ c: ['kept'] });
});

test('a line that goes silent in a write refuses it soon, is logged once, and recovers', async () => {
  const options = place();
  const line = await faultyLine(as('postgres', options));
  const { replica, lines } = await openLogged(line.options);
  await replica.upsert('c', [at('a')], { create: true });
  line.drops = (packet) => {
    line.isSilent ||= packet.includes('DELETE FROM nearmost.items');
    return false;
  };
  await expect(replica.drop('c')).rejects.toThrow(/did not answer.*Nothing was written/);
  await soon(() => replica.health().isWritable).toBe(false);
  expect(await contents(replica)).toEqual({ c: ['a'] });
  line.isSilent = false;
  await soon(() => replica.health()).toMatchObject({ isWritable: true, lagSeconds: 0 });
  await replica.put('c', at('b'));
  expect(await contents(await open(options))).toEqual({ c: ['a', 'b'] });
  expect(lines).toEqual([
    expect.stringMatching(/no writes.*127.0.0.1.*(answer|timeout)/),
    expect.stringMatching(/is back/),
  ]);
  expect(lines.join()).not.toContain('hunter2');
});

test('a role that owns only the schema serves, and one that only reads exports, whatever their limits', async () => {
  const options = place();
  const limits = [
    'statement_timeout = 100',
    'idle_in_transaction_session_timeout = 100',
    'default_transaction_isolation = serializable',
  ];
  for (const role of ['keeper', 'viewer'])
    sql(options, `CREATE ROLE ${role} LOGIN; ${limits.map((limit) => `ALTER ROLE ${role} SET ${limit};`).join('')}`);
  sql(options, 'CREATE SCHEMA nearmost AUTHORIZATION keeper');
  const replica = await open(as('keeper', options));
  sql(
    options,
    `GRANT USAGE ON SCHEMA nearmost TO viewer; GRANT SELECT ON ALL TABLES IN SCHEMA nearmost TO viewer;
    CREATE FUNCTION slow() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NULL; END' LANGUAGE plpgsql;
    CREATE TRIGGER slow AFTER INSERT ON nearmost.items EXECUTE FUNCTION slow()`,
  );
  await replica.upsert('c', [at('a')], { create: true });
  const reader = await readStore(as('viewer', options));
  onTestFinished(() => reader.close());
  await sleep(200);
  expect((await reader.items('c').next()).value).toMatchObject([{ id: 'a' }]);
});

test('a read-only database is followed and reported, and written once it allows', async () => {
  const options = place();
  const a = await open(options);
  sql(options, 'CREATE ROLE held SUPERUSER LOGIN; ALTER ROLE held SET default_transaction_read_only = on');
  const { replica, lines } = await openLogged(as('held', options));
  await a.upsert('c', [at('a')], { create: true });
  await soon(() => contents(replica)).toEqual({ c: ['a'] });
  expect(replica.health().isWritable).toBe(false);
  await expect(replica.put('c', at('b'))).rejects.toThrow(/read-only.*Nothing was written/);
  sql(options, 'ALTER ROLE held RESET ALL');
  await soon(() => replica.health().isWritable).toBe(true);
  await replica.put('c', at('b'));
  expect(lines).toHaveLength(2);
});

test('a stream of writes starves no other replica, and a refusal spoils no other write of its group', async () => {
  const options = place();
  const [quiet, ...busy] = await Promise.all([1, 2, 3].map(() => open(options)));
  await quiet.configure('c');
  let written = 0;
  let isWriting = true;
  const streams = busy.map(async (replica, i) => {
    for (; isWriting; written++) await replica.put('c', at(`busy ${i}`));
  });
  for (let i = 0; i < 30; i++) {
    const writes = [quiet.put('c', at('a')), quiet.remove('c', 'none'), quiet.put('c', at('b'))];
    expect((await Promise.allSettled(writes)).map(({ status }) => status)).toEqual([
      'fulfilled',
      'rejected',
      'fulfilled',
    ]);
  }
  isWriting = false;
  await Promise.all(streams);
  expect(written).toBeLessThan(300);
});

test('a large collection is dropped and made again, and a long feed is pruned', async () => {
  const options = place();
  const [a, b] = [await open(options), await open(options)];
  await a.upsert(
    'c',
    Array.from({ length: 12_000 }, (_, i) => at(`${i}`)),
    { create: true },
  );
  await a.upsert('d', [at('kept')], { create: true });
  await b.drop('c');
  await a.upsert('c', [at('new')], { create: true });
  await soon(() => contents(b)).toEqual({ c: ['new'], d: ['kept'] });
  expect(sql(options, 'SELECT count(*) FROM nearmost.items')).toBe('2');
  sql(
    options,
    "INSERT INTO nearmost.feed SELECT -n, now() - interval '1 hour', '', '', '' FROM generate_series(1, 600) n",
  );
  await (await open(options)).put('c', at('last'));
  expect(sql(options, 'SELECT min(position) FROM nearmost.feed')).toBe('1');
});

test('a writer of one collection loads no other, and harms none', async () => {
  const options = place();
  const a = await open(options);
  for (const name of ['c', 'other']) await a.upsert(name, [at('a')], { create: true });
  const narrow = await openWith(options, { only: 'c' });
  await a.put('other', at('b'));
  await narrow.put('c', at('b'));
  expect(await contents(narrow)).toEqual({ c: ['a', 'b'], other: [] });
  expect(await contents(await open(options))).toEqual({ c: ['a', 'b'], other: ['a', 'b'] });
});

test('refuses a newer format, and an encoding that would lose text', async () => {
  const options = place();
  await open(options);
  sql(options, 'UPDATE nearmost.state SET format = 3');
  await expect(open(options)).rejects.toThrow(/format 3.*Upgrade/);
  await expect(readStore(options)).rejects.toThrow(/format 3.*Upgrade/);
  await expect(open(place("ENCODING 'LATIN1' TEMPLATE template0"))).rejects.toThrow(/LATIN1.*UTF8/);
});

test('the database itself refuses an id twice, and takes one that was removed in the same commit', async () => {
  const options = place();
  const replica = await open(options);
  await replica.upsert('c', [at('a"\\'), at('b')], { create: true });
  const copy = "INSERT INTO nearmost.items SELECT collection, 9, replace(record, ',0,', ',1,') FROM nearmost.items";
  await expect(cluster.hold(options, `${copy} WHERE rank = 1`)).rejects.toThrow(/items_id_key/);
  await Promise.all([replica.configure('c'), replica.remove('c', 'a"\\'), replica.put('c', at('a"\\'))]);
  expect(await contents(await open(options))).toEqual({ c: ['b', 'a"\\'] });
});

test('a replica whose own clock is wrong neither hides nor deletes an item early', async () => {
  const options = place();
  await (await open(options)).upsert('c', [at('a')], { create: true, ttl: 600 });
  const trueTime = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: trueTime + 3_600_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const fast = await open(options);
  const { item } = await fast.put('c', at('b'), { ttl: 600 });
  expect(item.expires - trueTime).toBeLessThan(700_000);
  expect(await contents(fast)).toEqual({ c: ['a', 'b'] });
});

test('export and import carry a collection from a folder to the database and back', async () => {
  const dataDir = tempDirectory();
  const { database } = place();
  const source = await open({ dataDir });
  await source.upsert('c', [at('z', 1, 2, AWKWARD), at('a')], { create: { label: 'zero' }, ttl: 1e6 });
  const env = { NEARMOST_DATABASE_URL: database };
  const { stdout: backup } = await nearmost(['export', '--collection', 'c', '--data-dir', dataDir], { env });
  expect(backup.split('\n')).toHaveLength(3);
  expect(await nearmost(['import', '-', '--collection', 'c'], { input: backup, env })).toMatchObject({ code: 0 });
  expect((await nearmost(['export', '--collection', 'c', '--database', database])).stdout).toBe(backup);
});

test.each([
  'user:hunter2@127.0.0.1:PORT/none',
  'user:hun/ter2@127.0.0.1:PORT/x',
  'user:12/hunter2@127.0.0.1:PORT/x',
  '127.0.0.1:PORT/hunter2=x@127.0.0.1/x',
  '127.0.0.1:PORT/x&password=hunter2',
  '127.0.0.1:PORT/x?password=hun&ter2=x',
  'user:12?hunter2=x&y@127.0.0.1:PORT/x',
])('no message holds the password of %s', async (rest) => {
  const url = `postgres://${rest.replace('PORT', cluster.postgres.port)}`;
  const { code, stdout, stderr } = await nearmost(['serve', '--port', '0', '--database', url]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/database/);
  expect(stdout + stderr).not.toContain('ter2');
});
