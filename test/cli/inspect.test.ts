import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';

const input = 'id;zone;lat;lon\n1;a;-17,5;179\n1;a;-18;-179\n2;b;-19;178\n3;b;;\n4;b;-19;178\n';

test('inspect reports how a file was read', async () => {
  const { stdout, stderr } = await nearmost(['inspect', '-', '--format', 'json'], { input });
  expect(JSON.parse(stdout)).toMatchObject({
    points: 4,
    skipped: 1,
    first: { lat: -17.5, lon: 179 },
    bounds: [178, -19, -179, -17.5],
    repeatedIds: 1,
    labels: ['zone'],
  });
  expect(stderr).toContain('latitude from "lat", longitude from "lon"');
  expect((await nearmost(['inspect', '-'], { input })).stdout).toContain('line 5: no coordinates');
});

test('a column of dates is not suggested as a label', async () => {
  const rows = [1, 1, 2, 2].map((day) => `2024-03-0${day}T08:00:00,${day}/3/2024,1.${day}.10,${day},5`);
  const input = ['created,day,code,lat,lon', ...rows].join('\n');
  const { stdout } = await nearmost(['inspect', '-', '--format', 'json'], { input });
  expect(JSON.parse(stdout).labels).toEqual(['code']);
});
