// Runs each command of docs/recipes.md in a shell, among the files that the page shows, and compares any output that it shows.
import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { COMMAND, ROOT } from './support/cli.ts';
import { tempDirectory } from './support/files.ts';

const page = readFileSync(join(ROOT, 'docs/recipes.md'), 'utf8');
const files = [...page.matchAll(/^```csv (\S+)\n([^`]*)/gm)];
const recipes = [...page.matchAll(/^```sh\n([^`]*)```\n(?:```csv\n([^`]*))?/gm)].map(([, command, output]) => ({
  command,
  output,
}));

test('the page has its recipes', () => expect(recipes.length).toBeGreaterThan(12));

test.each(recipes)('$command', async ({ command, output }) => {
  const cwd = tempDirectory();
  for (const [, name, content] of files) writeFileSync(join(cwd, name), content);
  symlinkSync(join(ROOT, 'data'), join(cwd, 'data'), 'junction');
  const env = { ...process.env, NODE: process.execPath, COMMAND };
  const script = `set -e\nnearmost() { "$NODE" "$COMMAND" "$@"; }\n${command}`;
  const { stdout } = await promisify(execFile)('sh', ['-c', script], { cwd, env });
  if (output !== undefined) expect(stdout).toBe(output);
});
