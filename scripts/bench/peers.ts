// Peers in other languages come from the conda prefix in NEARMOST_PEERS, or else from PATH.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Answers } from './answers.ts';

/** Skips the suite that throws it. */
export class MissingPeer extends Error {
  constructor(peer: string) {
    super(`${peer} was not found. Install it, or set NEARMOST_PEERS to a conda prefix that has it.`);
  }
}

export const PREFIX = process.env.NEARMOST_PEERS;

export function findProgram(name: string): string {
  const folders = [...(PREFIX ? [join(PREFIX, 'bin')] : []), ...(process.env.PATH ?? '').split(delimiter)];
  const found = folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
  if (!found) throw new MissingPeer(name);
  return found;
}

/** A Python that has these modules. */
export function findPython(...modules: string[]): string {
  const python = findProgram('python3');
  const missing = modules.find((module) => spawnSync(python, ['-c', `import ${module}`]).status !== 0);
  if (missing) throw new MissingPeer(`Python's ${missing}`);
  return python;
}

/** One thread, and OpenBLAS free to pick the best kernels for this processor. */
export const ONE_THREAD: NodeJS.ProcessEnv = {
  ...process.env,
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  MKL_NUM_THREADS: '1',
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

export const peerSource = (file: string) => join(import.meta.dirname, 'peers', file);

/** A folder that lasts until the run ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'nearmost-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * A peer that keeps its index between turns. It answers each line of input with one number, and times itself,
 * so the pipe is never counted. Arrays travel as raw files in its working folder.
 */
export class PeerProcess {
  private readonly folder = scratchFolder();
  private readonly child;
  private readonly replies;

  constructor(
    private readonly program: string,
    args: string[] = [],
    env = process.env,
  ) {
    this.child = spawn(program, args, { cwd: this.folder, env, stdio: ['pipe', 'pipe', 'inherit'] });
    this.replies = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  send(name: string, ...arrays: Float64Array[]): void {
    writeFileSync(join(this.folder, name), '');
    for (const array of arrays) writeFileSync(join(this.folder, name), array, { flag: 'a' });
  }

  async ask(...words: (string | number)[]): Promise<number> {
    this.child.stdin.write(`${words.join(' ')}\n`);
    const reply = await this.replies.next();
    if (reply.done) throw new Error(`${this.program} ended during "${words.join(' ')}".`);
    return Number(reply.value);
  }

  /** What the last search found. */
  async answers(): Promise<Answers> {
    await this.ask('answers');
    const read = (name: string) => new Uint8Array(readFileSync(join(this.folder, name))).buffer;
    return { indices: new Int32Array(read('indices')), distances: new Float64Array(read('distances')) };
  }

  close(): void {
    this.child.stdin.end();
  }
}

/** Compiles a peer in C++ for this processor, and starts it. It needs these headers, and is linked with these libraries. */
export function startCompiledPeer(source: string, headers: string[], libraries: string[] = []): PeerProcess {
  const compiler = findProgram('c++');
  const flags = ['-std=c++17', '-O3', '-march=native', '-DNDEBUG', ...(PREFIX ? ['-I', join(PREFIX, 'include')] : [])];
  const missing = headers.find(
    (header) => spawnSync(compiler, [...flags, '-M', '-xc++', '-'], { input: `#include <${header}>` }).status !== 0,
  );
  if (missing) throw new MissingPeer(missing);
  const program = join(scratchFolder(), 'peer');
  const paths = PREFIX ? [`-L${join(PREFIX, 'lib')}`, `-Wl,-rpath,${join(PREFIX, 'lib')}`] : [];
  const links = libraries.map((library) => `-l${library}`);
  execFileSync(compiler, [...flags, '-pthread', peerSource(source), '-o', program, ...paths, ...links]);
  return new PeerProcess(program);
}
