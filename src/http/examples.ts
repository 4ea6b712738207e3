// The request that /docs fills in for each route. They work on a collection of their own, in the order given here.

export interface Example {
  query?: Record<string, unknown>;
  /** JSON or, for a route that takes a file, CSV. */
  body?: unknown;
  /** In place of those in `PATH_EXAMPLES`. */
  params?: Record<string, string>;
}

interface Section {
  name: string;
  description: string;
  /** By the route's name. The page keeps the methods of one path together. */
  examples: Record<string, Example>;
}

const COLLECTION = 'docs-example';

export const PATH_EXAMPLES: Record<string, string> = {
  name: COLLECTION,
  id: 'van-1',
  fence: 'at-depot',
  upload: 'upload-1',
  z: '0',
  x: '0',
  y: '0',
};

export const HOW_TO_TRY =
  `Each request below is filled in for the collection \`${COLLECTION}\`, and touches no other. ` +
  '**Run the first one first**: it makes that collection. The last one removes it. ' +
  'If the server has an API key, give it under Authorize.';

const FLEET = `id,lat,lon,kind,status,speed
van-1,48.857,2.352,van,free,20
van-2,48.861,2.336,van,free,35
van-3,48.853,2.369,van,busy,15
bike-1,48.867,2.363,bike,free,12
bike-2,48.846,2.346,bike,busy,18
depot,48.88,2.355,depot,open,0
`;
const STOPS = 'stop,lat,lon\nLouvre,48.861,2.338\nBastille,48.853,2.369\n';

const here = { lat: 48.858, lon: 2.35 };
const points = [here, { lat: 48.87, lon: 2.36 }];
const pointAt = (lon: number, lat: number) => ({ type: 'Point', coordinates: [lon, lat] });
const van = (lon: number, lat: number, id?: string) => ({
  type: 'Feature',
  id,
  geometry: pointAt(lon, lat),
  properties: { kind: 'van', status: 'free', speed: 10 },
});
const collectionOf = (...features: object[]) => ({ type: 'FeatureCollection', features });

export const SECTIONS: Section[] = [
  {
    name: 'Collections',
    description: 'Start here',
    examples: {
      putFile: { query: { label: 'kind' }, body: FLEET },
      previewFile: { body: STOPS },
      cancelFile: {},
      putCollection: { body: { label: 'kind' } },
      getCollection: {},
      listCollections: {},
    },
  },
  {
    name: 'Questions',
    description: 'For one point, a batch or a file',
    examples: {
      nearest: { query: { ...here, filter: "status = 'free'" } },
      nearestBatch: { body: { points, k: 2 } },
      classify: { query: here },
      classifyBatch: { body: { points, k: 3, neighbors: false } },
      classifyFile: { body: STOPS },
      estimate: { query: { ...here, value: 'speed' } },
      estimateBatch: { body: { points, value: 'speed', k: 3, neighbors: false } },
      estimateFile: { query: { value: 'speed' }, body: STOPS },
      summarize: { query: { ...here, within: 2000 } },
      summarizeBatch: { body: { points, within: 2000, mean: ['speed'] } },
    },
  },
  {
    name: 'Fences',
    description: 'Follow which items are in which zones',
    examples: {
      putFence: { body: { zones: COLLECTION, within: 200, filter: "kind = 'van' AND query.kind = 'depot'" } },
      getFence: {},
      listFences: {},
    },
  },
  {
    name: 'Items',
    description: 'Read and write',
    examples: {
      listItems: {},
      upsertItems: { body: collectionOf(van(2.32, 48.87, 'van-4')) },
      patchItems: { body: [{ id: 'van-3', properties: { status: 'free' } }] },
      replaceItems: { query: { dryRun: true }, body: collectionOf(van(2.352, 48.857, 'van-1')) },
      getItem: {},
      putItem: { body: van(2.354, 48.87) },
      patchItem: { body: { geometry: pointAt(2.355, 48.879) } },
      claim: { body: { ...here, filter: "status = 'free'", patch: { properties: { status: 'busy' } } } },
    },
  },
  { name: 'Events', description: 'What a fence has seen', examples: { fenceEvents: {} } },
  { name: 'Tiles', description: 'For a map', examples: { describeTiles: {}, getTile: {} } },
  {
    name: 'Tokens',
    description: 'Only on a server that has an API key',
    examples: { createToken: { body: { grants: [{ collection: COLLECTION, actions: ['read'] }], ttl: 600 } } },
  },
  {
    name: 'Service',
    description: 'Health, metrics and pages',
    examples: {
      healthz: {},
      readyz: {},
      metrics: {},
      landing: {},
      conformance: {},
      openapi: {},
      docs: {},
      docsFile: { params: { file: 'start.js' } },
      pageFile: { params: { file: 'licenses.md' } },
      basemap: {},
    },
  },
  { name: 'Deleting', description: 'A fence or an item', examples: { deleteFence: {}, deleteItem: {} } },
  { name: 'Dropping', description: 'A whole collection', examples: { dropCollection: {} } },
];
