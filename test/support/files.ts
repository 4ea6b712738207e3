import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A directory that is removed when the calling test ends. */
export function tempDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), 'nearmost-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function tempFile(name: string, content: string | Uint8Array): string {
  const path = join(tempDirectory(), name);
  writeFileSync(path, content);
  return path;
}
