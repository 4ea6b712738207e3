import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';

test.each(['serve', 'import --collection many'])(
  '%s refuses a file that would fill the heap, and names the cure',
  async (command) => {
    const cwd = tempDirectory();
    writeFileSync(join(cwd, 'many.csv'), `lat,lon\n${'1,2\n'.repeat(1_200_000)}`);
    const env = { NODE_OPTIONS: '--max-old-space-size=200' };
    const { stderr } = await nearmost([...command.split(' '), 'many.csv'], { cwd, env });
    expect(stderr).toMatch(/too little memory left for the 1,200,000 rows of many.csv.*--max-old-space-size=2048/);
  },
  30_000,
);
