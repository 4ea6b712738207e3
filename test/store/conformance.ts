// What every store must do. `place` makes an empty one, and gives the options that open it.
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AWKWARD, at, contents, open, spawnWriter } from './support.ts';

export function describeStore(place) {
  test('brings back every value, rank, version, expiry and setting', async () => {
    const options = await place();
    const first = await open(options);
    const drafts = [
      at('z', -90, 360, AWKWARD),
      { ...at('__proto__', 1 / 3, -179.99999999999997), expires: 4e12 },
      at('é'.repeat(256), 0, 0, { long: 'x'.repeat(1_000_000) }),
    ];
    await first.upsert('c', drafts, { create: { label: 'zero' } });
    await first.put('c', at('z', 5, 5, AWKWARD));
    const before = JSON.stringify(await first.get('c').list());
    await first.close();
    const second = await open(options);
    expect(JSON.stringify(await second.get('c').list())).toBe(before);
    expect(second.get('c').settings).toEqual({ label: 'zero' });
  });

  test('keeps collections with similar names apart through drops and replacements', async () => {
    const options = await place();
    const names = ['1', 'a', 'a.', 'a1', 'A', 'é', '𠀀'.repeat(128)];
    const first = await open(options);
    for (const name of names) await first.upsert(name, [at('x'), at('y')], { create: true });
    await first.drop('a');
    await first.replace('1', [at('y'), at('w')]);
    await first.remove('A', 'x');
    await first.configure('é', { label: 'kind' });
    const before = await contents(first);
    await first.close();
    expect(await contents(await open(options))).toEqual(before);
    expect(before).toMatchObject({ 1: ['y', 'w'], A: ['y'], a1: ['x', 'y'], é: ['x', 'y'] });
  });

  test('makes a dropped collection again without its items, and repeats no version', async () => {
    const options = await place();
    const first = await open(options);
    const many = Array.from({ length: 25_000 }, (_, i) => at(`${i}`));
    const last = (await first.upsert('c', many, { create: true })).at(-1);
    await Promise.all([first.configure('d'), first.drop('c'), first.configure('c')]);
    await first.close();
    const second = await open(options);
    expect(second.get('c').size).toBe(0);
    expect((await second.put('c', at('a'))).item.version).toBeGreaterThan(last.version);
  });

  test('loses no acknowledged batch to SIGKILL, keeps no half of one, and opens at once', async () => {
    const options = await place();
    for (const delay of [0, 7, 23, 61]) {
      const { child, output, finished } = spawnWriter(
        options,
        `for (let round = (catalog.find('c')?.get('0').properties.round ?? 0) + 1; ; round++) {
          const fleet = Array.from({ length: 2000 }, (_, i) => ({ id: String(i), lat: 0, lon: 0, properties: { round } }));
          await catalog[round % 3 ? 'upsert' : 'replace']('c', fleet, { create: true });
          console.log(round);
        }`,
      );
      await Promise.race([once(child.stdout, 'data'), finished]);
      await setTimeout(delay);
      child.kill('SIGKILL');
      expect((await finished).stderr).toBe('');
      const acknowledged = Number(output.stdout.trim().split('\n').at(-1));
      const catalog = await open(options);
      const rounds = (await catalog.get('c').list()).map(({ properties }) => properties.round);
      expect(rounds).toEqual(Array(2000).fill(rounds[0]));
      expect([acknowledged, acknowledged + 1]).toContain(rounds[0]);
      await catalog.close();
    }
  });
}
