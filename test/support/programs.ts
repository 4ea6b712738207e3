import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';

export function findOnPath(program: string) {
  const paths = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** A test that needs an outside program. Without it, the test is skipped with a warning, but fails under CI=true. */
export function testWith(program: string, name: string, run: (context) => unknown, timeout?: number) {
  test(name, { timeout }, (context) => (findOnPath(program) ? run(context) : goWithout(program, context)));
}

export function goWithout(program: string, { task, skip }) {
  const cause = `${program} is not on PATH`;
  if (process.env.CI === 'true') throw new Error(`${cause}. .ci/run should install it.`);
  process.stderr.write(`\nSKIPPED "${task.name}": ${cause}. Install it to run this test.\n`);
  skip(cause);
}
