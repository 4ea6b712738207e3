import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';

function isOnPath(program: string) {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** A test that needs an outside program. Without it, the test is skipped with a warning, but fails under CI=true. */
export function testWith(program: string, name: string, run: () => unknown, timeout?: number) {
  test(name, { timeout }, async ({ skip }) => {
    if (isOnPath(program)) return run();
    const cause = `${program} is not on PATH`;
    if (process.env.CI === 'true') throw new Error(`${cause}. .ci/run should install it.`);
    process.stderr.write(`\nSKIPPED "${name}": ${cause}. Install it to run this test.\n`);
    skip(cause);
  });
}
