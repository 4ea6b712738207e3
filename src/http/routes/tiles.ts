// Vector tiles, and the TileJSON that describes them.
import { createHash, randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { z } from 'zod';
import type { Collection } from '../../collection/collection.ts';
import { countShapes, extentOf } from '../../collection/describe.ts';
import { touch } from '../../core/cache.ts';
import { InputError, show } from '../../core/errors.ts';
import type { Steps } from '../../core/steps.ts';
import type { Segment } from '../../table/segment.ts';
import type { TileQuery } from '../../tiles/clusters.ts';
import { tileOf } from '../../tiles/encode.ts';
import { LAYERS } from '../../tiles/layer.ts';
import { legendOf } from '../../tiles/legend.ts';
import { type Address, MAX_ZOOM, onMap } from '../../tiles/mercator.ts';
import { meetsIfNoneMatch } from '../request/conditions.ts';
import { searchOf } from '../request/parameters.ts';
import { withNamesChecked } from '../request/property-names.ts';
import { fixedFilterOf } from '../request/question.ts';
import { collectionUrl } from '../response/links.ts';
import { JSON_TYPE, json } from '../response/reply.ts';
import { type Call, route, runFor } from '../route.ts';
import * as schemas from '../schemas.ts';

const TILE_TYPE = 'application/vnd.mapbox-vector-tile';
const FIELDS = { count: 'Number', label: 'String', share: 'Number', id: 'String' };
/** A collection's revisions start again in each process. */
const PROCESS = randomUUID().slice(0, 8);
const MOST_CACHED = 32;
const compress = promisify(gzip);

const query = schemas.object({
  label: schemas.asking('classify').label as z.ZodOptional<z.ZodString>,
  ...schemas.filtering,
  ...schemas.timing,
  revision: z.string().optional().describe('Ignored. A new value makes a map client fetch its tiles again.'),
});

const tileJson = z
  .object({
    tilejson: z.string(),
    name: z.string(),
    tiles: z.array(z.string()),
    bounds: z.array(z.number()),
    minzoom: z.int(),
    maxzoom: z.int(),
    vector_layers: z.array(z.object({ id: z.string(), fields: z.record(z.string(), z.string()) })),
    revision: z.string(),
    legend: z.object({
      label: z.string().nullable(),
      count: z.int(),
      labels: z.array(z.object({ label: z.string(), count: z.int() })),
      distinct: z.int(),
    }),
  })
  .meta({ id: 'TileJSON' });

function tileQueryOf({ catalog, params, query: given }: Call<z.output<typeof query>>) {
  const collection = catalog.get(params.name);
  collection.geometry.asPlaces(`The collection ${show(params.name)}`, 'It has no tiles');
  const filter = fixedFilterOf(collection, given);
  return { collection, label: given.label ?? collection.settings.label, filter };
}

/** The last unfiltered tiles of each collection, for as long as its segments stay as they are. */
const latestTiles = new WeakMap<readonly Segment[], Map<string, Uint8Array>>();

function* cachedTile(segments: readonly Segment[], wanted: TileQuery, address: Address): Steps<Uint8Array> {
  if (wanted.filter) return yield* tileOf(segments, wanted, address);
  const tiles = latestTiles.get(segments) ?? new Map<string, Uint8Array>();
  latestTiles.set(segments, tiles);
  const key = JSON.stringify([address, wanted.label]);
  return touch(tiles, key, tiles.get(key) ?? (yield* tileOf(segments, wanted, address)), MOST_CACHED);
}

function addressOf(params: Call['params']): Address {
  const path = `${params.z}/${params.x}/${params.y}`;
  const [z, x, y] = /^(\d+)\/(\d+)\/(\d+)(?:\.mvt|\.pbf)?$/.exec(path)?.slice(1).map(Number) ?? [];
  if (z <= MAX_ZOOM && x < 2 ** z && y < 2 ** z) return { z, x, y };
  throw new InputError(
    `${show(path)} is no tile. Give z/x/y, with z from 0 to ${MAX_ZOOM}, and x and y from 0 to 2^z - 1.`,
  );
}

/** Clients ask for no tile outside the bounds, and a write may land anywhere. */
function* boundsOf({ file, segments }: Collection): Steps<number[]> {
  const extent = file && (yield* extentOf(segments));
  const [west, south, east, north] = extent ?? [-180, -90, 180, 90];
  // TileJSON's bounds may not cross 180°.
  return west > east ? [-180, onMap(south), 180, onMap(north)] : [west, onMap(south), east, onMap(north)];
}

export const tileRoutes = [
  route({
    name: 'describeTiles',
    method: 'get',
    path: '/collections/:name/tiles',
    summary: 'TileJSON for the vector tiles, with a legend of labels',
    access: 'read',
    query,
    answer: { type: JSON_TYPE, schema: tileJson },
    async handle(call) {
      const wanted = tileQueryOf(call);
      const { collection, label, filter } = wanted;
      const { name, revision, segments } = collection;
      const legend = await runFor(call, withNamesChecked(collection, wanted, legendOf(segments, label, filter)));
      const layers = countShapes(segments) > 0 ? Object.values(LAYERS) : [LAYERS.point];
      // Encoded afresh, so that braces in a filter are not taken for the template's.
      const search = new URLSearchParams(searchOf(call.request.url)).toString();
      const description: z.output<typeof tileJson> = {
        tilejson: '3.0.0',
        name,
        tiles: [`${collectionUrl(call, name)}/tiles/{z}/{x}/{y}${search && '?'}${search}`],
        bounds: await runFor(call, boundsOf(collection)),
        minzoom: 0,
        maxzoom: MAX_ZOOM,
        vector_layers: layers.map((id) => ({ id, fields: FIELDS })),
        revision: `${PROCESS}-${revision}`,
        legend,
      };
      call.response.append('Cache-Control', 'no-cache');
      return json(description);
    },
  }),
  route({
    name: 'getTile',
    method: 'get',
    path: '/collections/:name/tiles/:z/:x/:y',
    summary: 'A vector tile of clustered points, lines and polygons',
    access: 'read',
    query,
    answer: { type: TILE_TYPE, schema: z.string().meta({ format: 'binary' }), headers: ['ETag'] },
    statuses: [200, 304],
    conditions: ['If-None-Match'],
    async handle(call) {
      const { request, response, params } = call;
      const address = addressOf(params);
      const wanted = tileQueryOf(call);
      const { collection } = wanted;
      const tile = await runFor(
        call,
        withNamesChecked(collection, wanted, cachedTile(collection.segments, wanted, address)),
      );
      const isZipped = request.acceptsEncodings('gzip') === 'gzip';
      const tag = `"${createHash('sha256').update(tile).digest('base64url').slice(0, 22)}${isZipped ? '-gzip' : ''}"`;
      response.vary('Accept-Encoding').append('Cache-Control', 'no-cache').set('ETag', tag);
      if (!meetsIfNoneMatch(request, tag)) return { status: 304 };
      const body = isZipped ? await compress(tile, { level: 1 }) : tile;
      if (isZipped) response.setHeader('Content-Encoding', 'gzip');
      response.setHeader('Content-Type', TILE_TYPE).setHeader('Content-Length', body.length).end(body);
      return undefined;
    },
  }),
];
