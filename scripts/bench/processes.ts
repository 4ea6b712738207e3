// Whole processes, timed from start to exit.
import { execFileSync } from 'node:child_process';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { COMMAND } from '../../test/support/cli.ts';
import { findProgram, peerSource } from './peers.ts';
import { cities, scatter } from './workloads.ts';

export const NEARMOST = [process.execPath, COMMAND];
export const ROWS = 1_000_000;
export const quietly = { encoding: 'utf8', stdio: 'pipe' } as const;

export function writeQueries(path: string, millions: number, centres = cities()): string {
  writeFileSync(path, 'id,lat,lon\n');
  for (let part = 0; part < millions; part++) {
    const { lat, lon } = scatter(centres, ROWS, 0.1, 2 + part);
    const lines = Array.from(lat, (north, i) => `${part * ROWS + i + 1},${north.toFixed(6)},${lon[i].toFixed(6)}\n`);
    appendFileSync(path, lines.join(''));
  }
  return path;
}

/** A contender that also keeps its highest peak of memory. */
export function contender(command: string[], output?: string) {
  const measure = () => {
    // Replacing a file costs more than writing a new one, and would be timed in all but the first round.
    if (output) rmSync(output, { force: true });
    const [milliseconds, bytes] = execFileSync(
      findProgram('python3'),
      [peerSource('peak_memory.py'), ...command],
      quietly,
    ).split(' ');
    measure.megabytes = Math.max(measure.megabytes, +bytes / 1e6);
    return +milliseconds;
  };
  measure.megabytes = 0;
  return measure;
}
