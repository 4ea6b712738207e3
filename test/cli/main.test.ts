import { expect, test } from 'vitest';
import { CITIES, nearmost } from '../support/cli.ts';

const WINDHOEK = ['--lat', '-22.5', '--lon', '17.1'];

test('--help lists the commands', async () => {
  const { code, stdout } = await nearmost(['--help']);
  expect(code).toBe(0);
  for (const command of ['nearest', 'classify', 'estimate', 'serve'])
    expect(stdout).toMatch(new RegExp(`^  ${command} `, 'm'));
});

test('nearest lists k places, nearest first', async () => {
  const { code, stdout } = await nearmost(['nearest', CITIES, '--lat', '-22.55941', '--lon', '17.08323', '-k', '2']);
  const lines = stdout.trimEnd().split('\n');
  expect(code).toBe(0);
  expect(lines).toHaveLength(3);
  expect(lines[1]).toMatch(/,Windhoek,NA,.*,1,0$/);
});

test('classify finds Namibia', async () => {
  const { code, stdout } = await nearmost(['classify', CITIES, '--label', 'country', ...WINDHOEK]);
  expect(code).toBe(0);
  expect(stdout).toContain('\n-22.5,17.1,NA,1,false,');
});

test.each([
  [1, 'missing.csv', ['nearest', 'missing.csv', ...WINDHOEK]],
  [2, 'no column "nation"', ['classify', CITIES, '--label', 'nation', ...WINDHOEK]],
  [2, 'latitude 91', ['nearest', CITIES, '--lat', '91', '--lon', '0']],
  [2, 'whole number', ['nearest', CITIES, ...WINDHOEK, '-k', '0']],
  [2, '--label', ['classify', CITIES, ...WINDHOEK]],
  [2, 'unknown command', ['levitate']],
])('exits %i with one line that says %s', async (expected, message, args) => {
  const { code, stdout, stderr } = await nearmost(args);
  expect({ code, stdout }).toEqual({ code: expected, stdout: '' });
  expect(stderr).toMatch(/(^|\n)error: .*\n$/);
  expect(stderr).toContain(message);
});
