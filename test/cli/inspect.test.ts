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
