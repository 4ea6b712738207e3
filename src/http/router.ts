import { type RequestHandler, Router } from 'express';
import type { Catalog } from '../collection/catalog.ts';
import { InputError } from '../search/errors.ts';
import { createGuard, type GuardOptions } from './access.ts';
import { bodyReader } from './body.ts';
import { createObserver, type ObserverOptions } from './observe.ts';
import { checkPublicUrl } from './origins.ts';
import { check, queryParser } from './parameters.ts';
import { HttpError, sendProblem } from './problems.ts';
import { send } from './reply.ts';
import type { Call, Route } from './route.ts';
import { aboutRoutes } from './routes/about.ts';
import { collectionRoutes } from './routes/collections.ts';
import { fileRoutes } from './routes/files.ts';
import { healthRoutes } from './routes/health.ts';
import { itemRoutes } from './routes/items.ts';
import { forBrowsers, mapPage } from './routes/page.ts';
import { searchRoutes } from './routes/search.ts';
import { tileRoutes } from './routes/tiles.ts';

export interface RouterOptions extends GuardOptions, ObserverOptions {
  /** The URL at which clients reach the router, for links. By default, each request's own. */
  publicUrl?: string;
  /** The URL of a MapLibre style for the map page. By default it has a bundled outline, and calls no other host. */
  basemap?: string;
}

function handlerOf(route: Route, catalog: Catalog, publicUrl: string | undefined): RequestHandler {
  const parseQuery = queryParser(route.query);
  const input = route.body && { schema: route.body.schema, read: bodyReader(route.body.bytes) };
  const isUnconditional = route.access === 'write' && !route.conditions;
  const canErase = route.method === 'put' || route.method === 'delete';
  return async (request, response) => {
    // Clients turn an id of "", "." or ".." into the path above it, where the write would hit every item.
    if (canErase && request.path.endsWith('/')) {
      throw new InputError('The path ends in "/". Add the id, or take the slash off. Nothing was written.');
    }
    if (isUnconditional && (request.headers['if-match'] ?? request.headers['if-none-match']) !== undefined) {
      throw new InputError('Only single items have ETags. Leave out If-Match and If-None-Match. Nothing was written.');
    }
    const query = parseQuery(request.url);
    const body = input && check(input.schema, await input.read(request, response));
    const params = request.params as Call['params'];
    const reply = await route.handle({ request, response, catalog, params, query, body, publicUrl });
    if (reply) await send(response, route.answer?.type, reply);
  };
}

function otherMethods(routes: Route[]): RequestHandler {
  const methods = routes.flatMap(({ method }) => (method === 'get' ? ['GET', 'HEAD'] : method.toUpperCase()));
  const allowed = [...methods, 'OPTIONS'].join(', ');
  return ({ method }, response) => {
    response.setHeader('Allow', allowed);
    if (method !== 'OPTIONS') throw new HttpError(405, `This path takes no ${method}. Use ${allowed}.`);
    response.status(204).end();
  };
}

/**
 * The service's routes, to mount in an Express app. Requests for other paths pass through untouched.
 * @example app.use('/geo', createRouter(await Catalog.open({ store: await openStore() })));
 */
export function createRouter(catalog: Catalog, options: RouterOptions = {}): Router {
  const publicUrl = options.publicUrl === undefined ? undefined : checkPublicUrl(options.publicUrl);
  const { guard, preflight } = createGuard(options);
  const { watch, ...health } = createObserver(catalog, options);
  const { sendPage, fileRoute } = mapPage(options.basemap);
  // Express tries paths in turn, so the busiest comes first.
  const routes: Route[] = [
    ...searchRoutes,
    ...itemRoutes,
    ...tileRoutes,
    ...collectionRoutes,
    ...fileRoutes,
    ...healthRoutes(health),
    ...aboutRoutes(() => routes),
    fileRoute,
  ];

  const router = Router();
  for (const path of new Set(routes.map((route) => route.path))) {
    const siblings = routes.filter((route) => route.path === path);
    if (path === '/') router.get(path, forBrowsers, watch('page'), guard('open'), sendPage);
    const entry = router.route(path);
    for (const route of siblings) {
      entry[route.method](watch(route.name), guard(route.access), handlerOf(route, catalog, publicUrl));
    }
    entry.all(watch('other'), preflight, guard('open'), otherMethods(siblings));
  }
  return router.use(sendProblem);
}
