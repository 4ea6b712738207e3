import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COMMAND, type RunOptions, spawnNode } from './cli.ts';

const START_TIMEOUT_MS = 25_000;

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** Runs the built `nearmost serve` on a free loopback port, and resolves once it listens. Always `stop` it. */
export async function startServer(args: string[] = [], options: RunOptions = {}) {
  const env = { PORT: '0', NEARMOST_API_KEY: '', ...options.env };
  // The default store is in the working folder, which must not be the checkout.
  const cwd = mkdtempSync(join(tmpdir(), 'nearmost-'));
  const { child, output, finished } = spawnNode([COMMAND, 'serve', ...args], { cwd, ...options, env });
  child.once('exit', () => rmSync(cwd, { recursive: true, force: true }));

  const deadline = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', () => {
      const origin = output.stdout.match(/Listening on (\S+)\s/)?.[1];
      if (origin) resolve(origin);
    });
    finished.then(
      ({ code, stderr }) => reject(new Error(`The server ended (${code}) before listening: ${stderr}`)),
      reject,
    );
  }).finally(() => clearTimeout(deadline));

  return {
    url,
    pid: child.pid,
    output,
    fetch: (path: string, init?: RequestInit) => fetch(url + path, init),
    /** Resolves with the exit code and all the output. SIGKILL stands in for a crash. */
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return finished;
    },
  };
}
