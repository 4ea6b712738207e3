// A throwaway PostgreSQL cluster on loopback, for tests and benchmarks.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 20_000;

/** The folder of the server's programs. Debian keeps them off PATH, where only pg_config knows. */
export function findPostgres(): string | undefined {
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim() || [];
  const folders = (process.env.PATH ?? '').split(delimiter).concat(configured);
  const initdb = folders.map((folder) => join(folder, 'initdb')).find((path) => existsSync(path));
  return initdb && dirname(realpathSync(initdb));
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL refuses to run as root. */
function owner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' })));
  return { uid, gid };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** Always `remove` it. `launcher` goes before the server's command line, as taskset does, and `files` into its folder. */
export async function startPostgres({
  settings = [] as string[],
  launcher = [] as string[],
  files = {} as Record<string, string>,
} = {}) {
  const bin = findPostgres();
  if (bin === undefined) throw new Error("PostgreSQL's initdb is neither on PATH nor where pg_config says.");
  const folder = mkdtempSync(join(tmpdir(), 'nearmost-postgres-'));
  const user = owner();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const cluster = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  execFileSync(join(bin, 'initdb'), cluster, options);
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    if (user) chownSync(join(folder, name), user.uid, user.gid);
  }

  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const all = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', ...settings];
  const [program, ...args] = [...launcher, join(bin, 'postgres'), '-D', folder, ...all.flatMap((set) => ['-c', set])];
  let halt = async (_signal: NodeJS.Signals) => {};

  let isStarted = false;

  /** Does nothing if it is running. */
  async function start(): Promise<void> {
    if (isStarted) return;
    isStarted = true;
    const child = spawn(program, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    const ended = once(child, 'exit');
    const abandon = () => child.kill('SIGQUIT');
    process.once('exit', abandon);
    halt = async (signal) => {
      process.off('exit', abandon);
      child.kill(signal);
      await ended;
      isStarted = false;
    };
    let log = '';
    child.stderr.on('data', (text) => {
      log = (log + text).slice(-4000);
    });
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (spawnSync(join(bin as string, 'pg_isready'), ['-d', url]).status !== 0) {
      if (child.exitCode !== null || Date.now() > deadline) throw new Error(`PostgreSQL did not start: ${log}`);
      await sleep(25);
    }
  }

  async function remove(): Promise<void> {
    await halt('SIGQUIT');
    rmSync(folder, { recursive: true, force: true });
  }

  await start().catch(async (error) => {
    await remove();
    throw error;
  });
  return {
    url,
    port,
    bin,
    folder,
    /** Runs a script, and returns its rows, one a line, with `|` between cells. */
    sql: (input: string) =>
      execFileSync(join(bin, 'psql'), ['-XAtq', '-v', 'ON_ERROR_STOP=1', url], { input, encoding: 'utf8' }).trim(),
    /** Keeps the data for the next `start`. SIGQUIT stands in for a crash. */
    stop: (signal: NodeJS.Signals = 'SIGINT') => halt(signal),
    start,
    remove,
  };
}
