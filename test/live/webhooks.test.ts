import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { FENCE_LIMITS } from '../../src/live/fences/limits.ts';
import { isAllowed, parseWebhookHost } from '../../src/live/fences/webhook-url.ts';
import { Catalog, openStore } from '../../src/node.ts';
import { soon, useCluster } from '../store/cluster.ts';
import { at } from '../store/support.ts';
import { tempDirectory } from '../support/files.ts';
import { times } from '../support/generators.ts';
import { SECRET, startReceiver } from './receiver.ts';

const cluster = useCluster();
const seqs = ({ taken }) => taken.map(({ seq }) => seq);
const upTo = (last) => times(last, (i) => i + 1);

async function open(place, receivers, log?) {
  const webhookHosts = receivers.map(({ host }) => host);
  const catalog = await Catalog.open({ store: await openStore(place), webhookHosts, log });
  onTestFinished(() => catalog.close());
  return catalog;
}

async function addFence(catalog, { url }, name = 'f') {
  await catalog.upsert('depots', [at('d')], { create: true });
  await catalog.create('vans');
  await catalog.fences.put('vans', name, { zones: 'depots', webhook: url, secret: SECRET });
}

let vans = 0;
const enter = (catalog, count = 1) =>
  catalog.upsert(
    'vans',
    times(count, () => at(`v${++vans}`)),
  );

test('events arrive signed, in order and in bodies that Express takes, as they are listed', async () => {
  const receiver = await startReceiver();
  const catalog = await open({ dataDir: tempDirectory() }, [receiver]);
  await addFence(catalog, receiver);
  await enter(catalog, 900);
  await soon(() => catalog.fences.get('vans', 'f').delivery).toEqual({ backlog: 0, lagSeconds: 0, missed: 0 });
  expect(receiver.taken).toEqual(await catalog.fences.events('vans', 'f'));
  expect(receiver.requests[0].body).toMatchObject({ type: 'fence.events', collection: 'vans', fence: 'f' });
  expect(Math.max(...receiver.requests.map(({ body }) => JSON.stringify(body).length))).toBeLessThan(50_000);
});

test('a receiver that fails gets the same message again, holds back no other, and is caught up after a restart', async () => {
  const place = { dataDir: tempDirectory() };
  const [failing, sound] = [await startReceiver(() => 500), await startReceiver()];
  const lines = [];
  const first = await open(place, [failing, sound], { warn: (fields) => lines.push(fields), info() {} });
  await addFence(first, failing);
  await addFence(first, sound, 'g');
  await enter(first);
  await soon(() => failing.requests.length).toBeGreaterThan(0);
  await enter(first);
  await soon(() => failing.requests.length).toBeGreaterThan(2);
  expect(failing.requests[2]).toEqual(failing.requests[0]);
  expect(seqs(sound)).toEqual([1, 2]);
  const { delivery } = first.fences.get('vans', 'f');
  expect(delivery).toMatchObject({ backlog: 2, failure: 'the receiver answered 500' });
  expect(delivery.lagSeconds).toBeGreaterThan(0.5);
  expect(lines).toEqual([{ collection: 'vans', fence: 'f', cause: 'the receiver answered 500' }]);
  await first.close();
  failing.answer = () => 200;
  await enter(await open(place, [failing, sound]));
  await soon(() => [seqs(failing), seqs(sound)]).toEqual([upTo(3), upTo(3)]);
});

test('a redirect is a failure, and is not followed', async () => {
  const receiver = await startReceiver((_, response) => response.setHeader('Location', '/elsewhere') && 307);
  const catalog = await open({ dataDir: tempDirectory() }, [receiver]);
  await addFence(catalog, receiver);
  await enter(catalog);
  await soon(() => receiver.requests.length).toBeGreaterThan(1);
  expect(new Set(receiver.requests.map(({ path }) => path))).toEqual(new Set(['/hook']));
});

test('one replica sends at a time, another takes over when it stops, and one without the host never does', async () => {
  const place = cluster.place();
  const receiver = await startReceiver(() => sleep(5, 204));
  const replicas = [await open(place, [receiver]), await open(place, [receiver]), await open(place, [])];
  await addFence(replicas[0], receiver);
  for (let turn = 0; turn < 30; turn++) await enter(replicas[turn % 3]);
  await soon(() => seqs(receiver)).toEqual(upTo(30));
  for (const [turn, replica] of replicas.slice(0, 2).entries()) {
    await soon(() => replica.fences.get('vans', 'f').delivery.backlog).toBe(0);
    await replica.close();
    await enter(replicas[2]);
    if (turn === 0) await soon(() => seqs(receiver)).toEqual(upTo(31));
  }
  await sleep(300);
  expect(seqs(receiver)).toEqual(upTo(31));
  expect(replicas[2].fences.get('vans', 'f').delivery).toMatchObject({ backlog: 1, failure: /may not send/ });
  expect(receiver.mostAtOnce).toBe(1);
});

test.each([
  ['a folder', () => ({ dataDir: tempDirectory() })],
  ['a database', () => cluster.place()],
])('events are sent from %s whose commits take over 2 s', async (_, place) => {
  const receiver = await startReceiver();
  const store = await openStore(place());
  const catalog = await Catalog.open({ store, webhookHosts: [receiver.host] });
  onTestFinished(() => catalog.close());
  await addFence(catalog, receiver);
  const commit = store.commit.bind(store);
  store.commit = (plan) =>
    commit(async () => {
      const planned = await plan();
      const isSenders = planned.changes.every(({ collection }) => collection === 'vans/fences/f');
      if (isSenders && receiver.taken.length === 0) await sleep(2100);
      return planned;
    });
  await enter(catalog);
  await expect.poll(() => seqs(receiver), { timeout: 15_000 }).toEqual([1]);
  await soon(() => catalog.fences.get('vans', 'f').delivery.backlog).toBe(0);
});

test('a status can be put back as it is', async () => {
  const receiver = await startReceiver();
  const catalog = await open({ dataDir: tempDirectory() }, [receiver]);
  await addFence(catalog, receiver);
  const status = catalog.fences.get('vans', 'f');
  expect(await catalog.fences.put('vans', 'f', status)).toBe(false);
  expect(catalog.fences.get('vans', 'f')).toEqual(status);
});

test('a webhook that is added later gets what comes after, and a secret that is made is kept', async () => {
  const receiver = await startReceiver();
  const catalog = await open({ dataDir: tempDirectory() }, [receiver]);
  await addFence(catalog, receiver, 'unused');
  await catalog.fences.remove('vans', 'unused');
  await catalog.fences.put('vans', 'f', { zones: 'depots' });
  await enter(catalog);
  await catalog.fences.put('vans', 'f', { zones: 'depots', webhook: receiver.url });
  const { secret } = catalog.fences.get('vans', 'f');
  await catalog.fences.put('vans', 'f', { zones: 'depots', webhook: receiver.url, margin: 1 });
  expect([secret, catalog.fences.get('vans', 'f').secret]).toEqual([expect.stringMatching(/^whsec_.{44}$/), secret]);
  await addFence(catalog, receiver);
  await enter(catalog);
  await soon(() => seqs(receiver)).toEqual([2]);
});

test('events that are dropped before they are taken are counted, and the rest arrive', async () => {
  const receiver = await startReceiver(() => 503);
  const catalog = await open({ dataDir: tempDirectory() }, [receiver]);
  await addFence(catalog, receiver);
  for (let turn = 0; turn < 5; turn++) await enter(catalog);
  const { keptBytes } = FENCE_LIMITS;
  onTestFinished(() => void Object.assign(FENCE_LIMITS, { keptBytes }));
  FENCE_LIMITS.keptBytes = 1100;
  await soon(() => catalog.fences.get('vans', 'f').dropped).toBe(3);
  receiver.answer = () => 204;
  await soon(() => catalog.fences.get('vans', 'f').delivery).toEqual({ backlog: 0, lagSeconds: 0, missed: 3 });
  expect(seqs(receiver)).toEqual([4, 5]);
});

test.each([
  ['Hooks.Example.com', 'https://hooks.example.com:8443/a', true],
  ['hooks.example.com:443', 'https://hooks.example.com/a', true],
  ['hooks.example.com:80', 'https://hooks.example.com/a', false],
  ['example.com', 'https://hooks.example.com/a', false],
  ['example.com', 'https://example.com.test/example.com', false],
  ['[::1]:9000', 'http://[::1]:9000/', true],
])('the host %s allows %s: %s', (host, url, expected) => {
  expect(isAllowed(url, [parseWebhookHost(host)])).toBe(expected);
});

test.each(['', '*', 'https://example.com', 'a@b', 'example.com:99999'])('%j is no host', (host) => {
  expect(() => parseWebhookHost(host)).toThrow(/is not a host/);
});
