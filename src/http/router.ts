import { type Request, type RequestHandler, Router } from 'express';
import type { Catalog } from '../catalog/catalog.ts';
import { GrantedCatalog } from '../catalog/grants/granted-catalog.ts';
import { InputError } from '../core/errors.ts';
import { createGuard, type GuardOptions } from './access/guard.ts';
import { checkPublicUrl } from './access/origins.ts';
import { createObserver, type ObserverOptions } from './observe.ts';
import { onEnd } from './on-end.ts';
import { HttpError, sendProblem } from './problems.ts';
import { readBody } from './request/body.ts';
import { check, queryParser } from './request/parameters.ts';
import { send } from './response/reply.ts';
import { type Call, isWrite, type Route, runFor } from './route.ts';
import { aboutRoutes } from './routes/about.ts';
import { collectionRoutes } from './routes/collections.ts';
import { fenceRoutes } from './routes/fences.ts';
import { fileRoutes } from './routes/files.ts';
import { healthRoutes } from './routes/health.ts';
import { itemRoutes } from './routes/items.ts';
import { forBrowsers, mapPage } from './routes/page.ts';
import { patchRoutes } from './routes/patches.ts';
import { searchRoutes } from './routes/search.ts';
import { tileRoutes } from './routes/tiles.ts';
import { tokenRoute } from './routes/tokens.ts';
import { clearAbandonedFolders } from './uploads/folder.ts';
import { usageOf } from './usage.ts';

export interface RouterOptions extends GuardOptions, ObserverOptions {
  /** The URL at which clients reach the router, for links. It needs `apiKey`. By default, each request's own. */
  publicUrl?: string;
  /** The URL of a MapLibre style for the map page. By default it has a bundled outline, and calls no other host. */
  basemap?: string;
}

interface Service extends Pick<ReturnType<typeof createGuard>, 'admit' | 'limitsFor' | 'mayRead'> {
  catalog: Catalog;
  publicUrl: string | undefined;
}

/** Refuses what would otherwise be taken for another request than the client meant. */
function checkIntent({ method, access, conditions }: Route, request: Request): void {
  const { headers } = request;
  // Clients turn an id of "", "." or ".." into the path above it, where the write would hit every item.
  if ((method === 'put' || method === 'delete') && request.path.endsWith('/')) {
    throw new InputError('The path ends in "/". Add the id, or take the slash off. Nothing was written.');
  }
  if (isWrite(access) && !conditions && (headers['if-match'] ?? headers['if-none-match']) !== undefined) {
    throw new InputError('Only single items have ETags. Leave out If-Match and If-None-Match. Nothing was written.');
  }
  if (method !== 'get' && headers['content-range'] !== undefined) {
    throw new InputError(
      "A body can't be resumed or sent in parts. Send all of it, with no Content-Range (or curl -C). Nothing was written.",
    );
  }
}

/** A batch holds its points until the last of its answer is sent. */
function countBatch(call: Call): void {
  const { limits } = call;
  const usage = usageOf(limits);
  if (usage.batches >= limits.batch.atOnce) {
    throw new HttpError(
      503,
      `The server answers ${limits.batch.atOnce} batches at once. Try again soon.${limits.advice}`,
    );
  }
  usage.batches++;
  onEnd(call, () => usage.batches--);
}

/** The Allow header for a path. Only those who may read learn which collections are read-only. */
async function allowedMethods(routes: Route[], request: Request, { catalog, mayRead }: Service): Promise<string> {
  const isReadOnly = !catalog.isWritable(request.params.name as string) && (await mayRead(request));
  const methods = routes
    .filter(({ access }) => !isWrite(access) || !isReadOnly)
    .flatMap(({ method }) => (method === 'get' ? ['GET', 'HEAD'] : method.toUpperCase()));
  return [...methods, 'OPTIONS'].join(', ');
}

function handlerOf(route: Route, siblings: Route[], service: Service): RequestHandler {
  const { publicUrl, admit, limitsFor } = service;
  const parseQuery = queryParser(route.query);
  const isPostedRead = route.access === 'read' && route.method === 'post';
  return async (request, response) => {
    const admitted = admit(route, request, response);
    const caller = admitted instanceof Promise ? await admitted : admitted;
    const { catalog } = caller;
    const params = request.params as Call['params'];
    if (isWrite(route.access) && !catalog.isWritable(params.name)) {
      response.setHeader('Allow', await allowedMethods(siblings, request, service));
    }
    checkIntent(route, request);
    const query = parseQuery(request.url);
    const limits = limitsFor(caller, route.access, params.name);
    const body = route.body && check(route.body.schema, await readBody(request, route.body.bytes, limits));
    const call = { request, response, caller, catalog, params, query, body, limits, publicUrl };
    if (isPostedRead && route.body) countBatch(call);
    const preparing = route.access === 'read' && catalog instanceof GrantedCatalog && catalog.prepare(params.name);
    if (preparing) await runFor(call, preparing);
    const reply = await route.handle(call);
    if (reply) await send(response, route.answer?.type, reply);
  };
}

function otherMethods(routes: Route[], service: Service): RequestHandler {
  return async (request, response) => {
    const allowed = await allowedMethods(routes, request, service);
    response.setHeader('Allow', allowed);
    if (request.method !== 'OPTIONS') throw new HttpError(405, `This path takes no ${request.method}. Use ${allowed}.`);
    response.status(204).end();
  };
}

/**
 * The service's routes, to mount in an Express app. Requests for other paths pass through untouched.
 * @example app.use('/geo', createRouter(await Catalog.open({ store: await openStore() })));
 */
export function createRouter(catalog: Catalog, options: RouterOptions = {}): Router {
  const publicUrl = options.publicUrl === undefined ? undefined : checkPublicUrl(options.publicUrl);
  const { guard, preflight, mint, ...access } = createGuard(catalog, options);
  const service = { catalog, publicUrl, ...access };
  const { observe, ...health } = createObserver(catalog, options);
  const { sendPage, pageRoutes } = mapPage(options.basemap);
  // Express tries paths in turn, so the busiest comes first.
  const routes: Route[] = [
    ...searchRoutes,
    ...itemRoutes,
    ...patchRoutes,
    ...tileRoutes,
    ...collectionRoutes,
    ...fenceRoutes,
    ...fileRoutes,
    tokenRoute(mint),
    ...healthRoutes(health),
    ...aboutRoutes(() => routes),
    ...pageRoutes,
  ];

  const router = Router();
  for (const path of new Set(routes.map((route) => route.path))) {
    const siblings = routes.filter((route) => route.path === path);
    if (path === '/') router.get(path, forBrowsers, observe('page'), guard, sendPage);
    const entry = router.route(path);
    for (const route of siblings) {
      entry[route.method](observe(route.name), guard, handlerOf(route, siblings, service));
    }
    entry.all(observe('other'), preflight, guard, otherMethods(siblings, service));
  }
  void clearAbandonedFolders();
  return router.use(sendProblem);
}
