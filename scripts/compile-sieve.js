// Compiles src/vector/sieve.as into a module that holds its bytes, so that no loader or file access is needed to run it.
import { readFileSync, writeFileSync } from 'node:fs';
import { compileString } from 'assemblyscript/asc';

const inVector = (name) => new URL(`../src/vector/${name}`, import.meta.url);

export async function compileSieve() {
  const options = { optimizeLevel: 3, runtime: 'stub', enable: ['simd'], importMemory: true, noAssert: true };
  const { error, stderr, binary } = await compileString(readFileSync(inVector('sieve.as'), 'utf8'), options);
  if (error) throw new Error(stderr.toString());
  return Buffer.from(binary).toString('base64');
}

if (process.argv[1] === import.meta.filename) {
  const heading = '// Compiled from sieve.as by `npm run build:sieve`. Do not edit.';
  writeFileSync(
    inVector('sieve-binary.ts'),
    `${heading}\nexport const SIEVE_BINARY: string =\n  '${await compileSieve()}';\n`,
  );
}
