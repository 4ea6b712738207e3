import { describe, expect, test } from 'vitest';
import { useCluster } from '../store/cluster.ts';
import { place, startApi } from '../support/api.ts';
import { seeded, times } from '../support/generators.ts';

const VANS = '/collections/vans';

async function dispatch(replicas) {
  const random = seeded(1);
  const ids = times(200, (n) => `van-${n}`);
  await replicas[0].fill(
    'vans',
    ids.map((id) => place(id, 48.85, 2.35, { free: true })),
  );
  let jobs = 0;
  const claim = (api, job) =>
    api.call('POST', `${VANS}/claim`, {
      lat: 48.85,
      lon: 2.35,
      filter: 'free = true',
      patch: { properties: { free: false, job } },
    });
  const movers = replicas.map(async (api) => {
    while (jobs < ids.length) {
      const moves = ids.map((id) => ({ id, geometry: { coordinates: [2.35 + random() / 1000, 48.85] } }));
      expect((await api.call('PATCH', `${VANS}/items`, moves)).status).toBe(200);
    }
  });
  const jobsByVan = {};
  const callers = times(16, async (caller) => {
    while (jobs < ids.length) {
      const job = jobs++;
      const { status, body } = await claim(replicas[caller % replicas.length], job);
      expect([status, jobsByVan[body.id]]).toEqual([200, undefined]);
      jobsByVan[body.id] = job;
    }
  });
  await Promise.all([...movers, ...callers]);
  for (const api of replicas) {
    expect((await claim(api, -1)).status).toBe(409);
    const { features } = await api.get(`${VANS}/items?limit=1000`);
    expect(Object.fromEntries(features.map(({ id, properties }) => [id, properties.job]))).toEqual(jobsByVan);
  }
}

describe('16 callers claim 200 moving vans in 200 requests, and none twice', () => {
  test('in a folder', async () => dispatch([await startApi()]));

  describe('in PostgreSQL', () => {
    const cluster = useCluster();
    test('on two replicas', async () => {
      const options = cluster.place();
      await dispatch([await startApi(options), await startApi(options)]);
    });
  });
});
