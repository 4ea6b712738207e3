// Whether LMDB's file is whole. LMDB maps it, and touching a page past its end is a fatal signal.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const MAGIC = 0xbeefc0de;
/** Offsets in each of the file's first two pages, which commits write in turn. */
const META = { magic: 24, pageSize: 48, freeRoot: 88, mainRoot: 136, lastPage: 144, commit: 152, end: 160 };
/** Built code, also when this file runs as source. */
const PROBE_FILE = fileURLToPath(new URL('../../../dist/store/embedded/probe.js', import.meta.url));

async function survivesReading(folder: string): Promise<boolean> {
  const [code] = await once(fork(PROBE_FILE, [folder], { execArgv: [], stdio: 'ignore' }), 'exit');
  return code === 0;
}

export async function isWhole(path: string): Promise<boolean> {
  const file = await open(path);
  const metaAt = async (position: number) => (await file.read(Buffer.alloc(META.end), 0, META.end, position)).buffer;
  try {
    const first = await metaAt(0);
    if (first.readUInt32LE(META.magic) !== MAGIC) return false;
    const pageSize = first.readUInt32LE(META.pageSize);
    const second = await metaAt(pageSize);
    const meta = second.readBigUInt64LE(META.commit) > first.readBigUInt64LE(META.commit) ? second : first;
    // Measured last, because a writer may be at work.
    const pages = (await file.stat()).size / pageSize;
    const has = (offset: number) => meta.readBigInt64LE(offset) + 1n <= pages;
    if (pages < 2 || !has(META.freeRoot) || !has(META.mainRoot)) return false;
    // A sound file may end early too: pages that one commit took and freed again are never written.
    // The missing part of a page would read as zeros, which the probe can't tell from data.
    return has(META.lastPage) || (Number.isInteger(pages) && (await survivesReading(dirname(path))));
  } finally {
    await file.close();
  }
}
