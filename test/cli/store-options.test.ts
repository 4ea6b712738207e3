import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';

test.each(['serve --databse=URL', 'serve URL', 'export --collection c --data-dir URL', 'inspect a --database=URL'])(
  '%s does not repeat the password',
  async (line) => {
    const cwd = tempDirectory();
    const args = line.replace('URL', 'postgres://app:hunter2@127.0.0.1:1/maps').split(' ');
    const { code, stderr } = await nearmost(args, { cwd });
    expect([code, readdirSync(cwd)]).toEqual([2, []]);
    expect(stderr).toMatch(/goes after --database/);
    expect(stderr).not.toContain('hunter2');
  },
);
