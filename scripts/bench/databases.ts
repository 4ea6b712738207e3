// PostGIS and Redis as nearest-neighbor servers, each asked over its own protocol by its own load tool.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPostgres, freePort, startPostgres } from '../../test/support/postgres.ts';
import { findProgram, MissingPeer, scratchFolder } from './peers.ts';
import { CONNECTIONS, launch, output, pinned } from './service.ts';
import type { Columns } from './workloads.ts';

export interface Server {
  name: string;
  /** The rows that it finds for each query, nearest first. */
  answer(queries: Columns): Promise<number[][]>;
  load(seconds: number): Promise<{ perSecond: number; p99?: number }>;
  stop(): unknown;
  /** It searches only within a radius, by geohash. */
  radius?: number;
}

const lines = ({ lat, lon }: Columns, format: (lat: number, lon: number, row: number) => string) =>
  Array.from(lat, (_, row) => format(lat[row], lon[row], row)).join('\n');

/** A geography column with a GiST index, clustered, and a prepared statement. The second entry has few connections. */
export async function startPostgis(places: Columns, queries: Columns, k: number): Promise<Server[]> {
  if (findPostgres() === undefined) throw new MissingPeer('PostgreSQL');
  const { sql, url, bin, remove } = await startPostgres({ launcher: pinned('server'), settings: ['fsync=off'] });
  if (!sql("SELECT name FROM pg_available_extensions WHERE name = 'postgis'")) {
    await remove();
    throw new MissingPeer('PostGIS');
  }
  const copy = (table: string, points: Columns) =>
    `COPY ${table} FROM STDIN;\n${lines(points, (lat, lon, row) => `${row}\tPOINT(${lon} ${lat})\tPlace ${row}`)}\n\\.`;
  sql(`CREATE EXTENSION postgis;
    CREATE TABLE places (id int, spot geography, name text);
    CREATE TABLE queries (id int PRIMARY KEY, spot geography, name text);
    ${copy('places', places)}
    ${copy('queries', queries)}
    CREATE INDEX places_spot ON places USING gist (spot);
    CLUSTER places USING places_spot;
    VACUUM ANALYZE;`);
  const script = join(scratchFolder(), 'nearest.sql');
  writeFileSync(
    script,
    `\\set query random(0, ${queries.lat.length - 1})
    SELECT id, name, spot, spot <-> (SELECT spot FROM queries WHERE id = :query) AS distance
    FROM places ORDER BY distance LIMIT ${k};`,
  );
  const search = (lat: number, lon: number) =>
    `SELECT to_json(array(SELECT id FROM places ORDER BY spot <-> 'POINT(${lon} ${lat})'::geography LIMIT ${k}));`;
  // Each connection is a process with caches of its own to fill, so on one core fewer can be faster.
  return [CONNECTIONS, 4].map((connections) => ({
    name: connections === CONNECTIONS ? 'PostGIS' : `PostGIS, ${connections} connections`,
    answer: async (points) => JSON.parse(`[${sql(lines(points, search)).replaceAll('\n', ',')}]`),
    async load(seconds) {
      const flags = ['-n', '-M', 'prepared', '-c', `${connections}`, '-T', `${seconds}`, '-f', script, url];
      const text = await output([...pinned('client'), join(bin, 'pgbench'), ...flags]);
      return { perSecond: Number(/tps = ([\d.]+)/.exec(text)?.[1]) };
    },
    stop: remove,
  }));
}

/** One entry for each radius, since GEOSEARCH makes its caller guess one. */
export async function startRedis(places: Columns, queries: Columns, k: number, radii: number[]): Promise<Server[]> {
  const [server, cli, benchmark] = ['redis-server', 'redis-cli', 'redis-benchmark'].map(findProgram);
  const port = `${await freePort()}`;
  const flags = ['--port', port, '--bind', '127.0.0.1', '--save', ''];
  const { stop } = await launch([...pinned('server'), server, ...flags], /Ready to accept/);
  const send = (input: string, mode: string) =>
    execFileSync(cli, ['-p', port, mode], { input: `${input}\n`, encoding: 'utf8' }).trimEnd();
  send(
    lines(places, (lat, lon, row) => `GEOADD places ${lon} ${lat} ${row}`),
    '--pipe',
  );
  // redis-benchmark varies a request only by a twelve-digit number, which here picks a stored query for a script.
  send(
    lines(queries, (lat, lon, row) => `HSET q:${`${row}`.padStart(12, '0')} lon ${lon} lat ${lat}`),
    '--pipe',
  );
  return radii.map((radius) => {
    const search = `BYRADIUS ${radius} m ASC COUNT ${k}`;
    const words = `${search} WITHCOORD WITHDIST`.split(' ').map((word) => `'${word}'`);
    const script = `local q = redis.call('HMGET', KEYS[1], 'lon', 'lat')
      return redis.call('GEOSEARCH', 'places', 'FROMLONLAT', q[1], q[2], ${words})`;
    const ask = (lat: number, lon: number) => `GEOSEARCH places FROMLONLAT ${lon} ${lat} ${search}`;
    let pace = 2000;
    return {
      name: `Redis GEOSEARCH, ${radius / 1000} km`,
      radius,
      answer: async (points) =>
        JSON.parse(`[${send(lines(points, ask), '--json').replace(/\n/g, ',').replace(/"/g, '')}]`),
      async load(seconds) {
        const size = ['-c', CONNECTIONS, '-n', Math.ceil(pace * seconds), '-r', queries.lat.length].map(String);
        const command = ['EVAL', script, '1', 'q:__rand_int__'];
        const text = await output([...pinned('client'), benchmark, '-p', port, '--csv', ...size, ...command]);
        const [perSecond, , , , , p99] = text.trimEnd().split('","').slice(-7).map(Number.parseFloat);
        pace = perSecond;
        return { perSecond, p99 };
      },
      stop,
    };
  });
}
