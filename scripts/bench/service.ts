// Servers under load: how they are started, pinned to a core, and asked.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { COMMAND } from '../../test/support/cli.ts';
import { findProgram, peerSource, scratchFolder } from './peers.ts';
import type { Columns } from './workloads.ts';

export const CONNECTIONS = 32;

/** The start of a command line that keeps a server on the first core that we may use, or its clients on the last. */
export function pinned(side: 'server' | 'client'): string[] {
  const taskset = findProgram('taskset');
  const cores = /Cpus_allowed_list:(.*)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1].match(/\d+/g) ?? ['0'];
  return [taskset, '-c', cores[side === 'server' ? 0 : cores.length - 1]];
}

export async function output([program, ...args]: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}

/** Starts a server, and resolves once it prints a line that matches. `url` is the pattern's group. */
export async function launch([program, ...args]: string[], ready = /^Listening on (\S+)/, apiKey = '') {
  const env = { ...process.env, NEARMOST_API_KEY: apiKey, NEARMOST_DATABASE_URL: '' };
  const child = spawn(program, args, { cwd: scratchFolder(), env, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'exit');
  process.once('exit', () => child.kill());
  for await (const line of createInterface({ input: child.stdout })) {
    const match = ready.exec(line);
    if (!match) continue;
    return { url: match[1], pid: child.pid, stop: () => (child.kill() ? ended : undefined) };
  }
  throw new Error(`${program} ${args.join(' ')} ended before it was ready.`);
}

export const serveCommand = (...args: string[]) =>
  [process.execPath, COMMAND, 'serve', '--port', '0', '--log-level', 'error'].concat(args);

export interface Load {
  perSecond: number;
  /** In milliseconds. */
  p99: number;
  longest: number;
}

/** What runs wrk for some seconds. Each request appends the next query's `lat` and `lon` to the URL. */
export function wrkLoad({ lat, lon }: Columns, launcher: string[] = []) {
  const wrk = findProgram('wrk');
  const file = join(scratchFolder(), 'queries');
  writeFileSync(file, Array.from(lat, (_, i) => `&lat=${lat[i].toFixed(5)}&lon=${lon[i].toFixed(5)}\n`).join(''));
  return async (url: string, seconds: number, connections = CONNECTIONS, bearer = ''): Promise<Load> => {
    const flags = ['-t1', `-c${connections}`, `-d${seconds}s`, '-s', peerSource('queries.lua')];
    if (bearer) flags.push('-H', `Authorization: Bearer ${bearer}`);
    const text = await output([...launcher, wrk, ...flags, url, '--', file]);
    const { failures, ...load } = JSON.parse(text.slice(text.lastIndexOf('{')));
    if (failures > 0) throw new Error(`${failures} requests to ${url} failed.`);
    return load;
  };
}
