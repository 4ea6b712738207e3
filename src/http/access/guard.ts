// Who may ask what: host names, origins, and each route's action against the caller's grants.

import type { Request, RequestHandler, Response } from 'express';
import type { Catalog } from '../../catalog/catalog.ts';
import { EVERY_COLLECTION } from '../../catalog/grants/grants.ts';
import { InputError, show } from '../../core/errors.ts';
import { type Message, msg, option, type Wording, word } from '../../core/message.ts';
import { type CallerLimits, FULL_LIMITS, GRANTED_LIMITS, PUBLIC_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import { type Access, isWrite, type Route } from '../route.ts';
import { type Caller, type CallerOptions, createCallers } from './callers.ts';
import { type Credential, takeCredential } from './credential.ts';
import { whyRemote } from './local.ts';
import { hostName, isFixedName, parseHost, parseOrigin, requestHost, urlOf } from './origins.ts';
import { createClientNamer, createRateLimit, RATE_LIMITS } from './rate-limit.ts';

export interface GuardOptions extends CallerOptions {
  /** Requests a second for each token, and for each address of the public. 100 by default, and 0 for no limit. */
  rateLimit?: number;
  /** Addresses or ranges of proxies that are not on a private network, whose X-Forwarded-For names the client. */
  trustedProxies?: string[];
  /** @internal How to name these options to whoever runs the service. */
  wording?: Wording;
  /** Origins whose pages may call. `*` lets any page read, and write only with the key or a token. */
  cors?: string[];
  /** Names to answer to, beside localhost and IP addresses. Left out, the names are the app's own affair. */
  allowedHosts?: string[];
  /** The address that browsers see, if a proxy stands between. It needs `apiKey`. */
  publicUrl?: string;
}

const PREFLIGHT_HEADERS = new Map([
  ['Access-Control-Allow-Methods', 'GET, HEAD, POST, PUT, PATCH, DELETE'],
  [
    'Access-Control-Allow-Headers',
    'Authorization, Content-Type, Content-Encoding, If-Match, If-None-Match, Last-Event-ID',
  ],
  ['Access-Control-Max-Age', '7200'],
]);

function permits({ grants, kind }: Caller, access: Exclude<Access, 'open'>, collection: string | undefined): boolean {
  if (access === 'key') return kind === 'key';
  if (grants === undefined) return true;
  return access === 'read-all' ? grants.allowsWhole('read', EVERY_COLLECTION) : grants.allows(access, collection);
}

function describe(access: Access, collection: string | undefined): string {
  if (access === 'read-all') return 'reading all of every collection';
  return `${show(access)} on ${collection === undefined ? 'any collection' : show(collection)}`;
}

/** @internal */
export function createGuard(catalog: Catalog, options: GuardOptions = {}) {
  const { apiKey, publicRead, authorize, cors = [], allowedHosts, publicUrl, wording } = options;
  const { rateLimit = RATE_LIMITS.default } = options;
  const forbidden = (message: Message) => new HttpError(403, word(message, wording));
  const { key, anyone, identify, mint } = createCallers(catalog, options, (request) => !whyRemote(request, isListed));
  if (publicUrl !== undefined && key === undefined && apiKey !== false && !authorize) {
    throw new InputError(
      "With publicUrl, a proxy's clients could read and change everything. Set NEARMOST_API_KEY or apiKey to a long " +
        'secret, or pass apiKey: false if your app decides who comes in.',
    );
  }
  const waitOf = createRateLimit(rateLimit);
  const clientOf = createClientNamer(options.trustedProxies);
  const origins = new Set(cors.map(parseOrigin));
  const ownOrigin = publicUrl && urlOf(publicUrl)?.origin;
  const hosts = allowedHosts?.concat(ownOrigin || []).map(parseHost);
  let lastGoodHost: string | undefined;

  const isListed = (name: string) =>
    hosts?.some((host) => host === '*' || host === name || (host.startsWith('.') && `.${name}`.endsWith(host))) ??
    false;

  /** A page whose own name is pointed at this machine (DNS rebinding) gives itself away by its Host. */
  function checkHost({ headers: { host } }: Request): void {
    if (hosts === undefined || host === undefined || host === lastGoodHost) return;
    const name = hostName(host) ?? '';
    if (!isFixedName(name) && !isListed(name)) {
      throw forbidden(msg`This server doesn't answer to ${show(host)}. Add it with ${option('allowedHosts')}.`);
    }
    lastGoodHost = host;
  }

  /** True if the page that asks may read the answer. */
  function share({ headers: { origin } }: Request, response: Response): boolean {
    if (origins.size === 0) return false;
    response.vary('Origin');
    const allowed = origin !== undefined && origins.has(origin) ? origin : '*';
    if (!origins.has(allowed)) return false;
    response.setHeader('Access-Control-Allow-Origin', allowed);
    response.setHeader(
      'Access-Control-Expose-Headers',
      'ETag, Location, Link, Retry-After, Content-Crs, Content-Disposition, Nearmost-Report',
    );
    return true;
  }

  function limitsFor({ grants, kind }: Caller, access: Access, collection: string): CallerLimits {
    if (grants === undefined || (isWrite(access) && grants.allowsWhole('write', collection))) return FULL_LIMITS;
    return kind === 'public' ? PUBLIC_LIMITS : GRANTED_LIMITS;
  }

  function checkRate({ name }: Caller, request: Request, response: Response): void {
    const wait = rateLimit === 0 ? 0 : Math.ceil(waitOf(name ?? clientOf(request)));
    if (wait === 0) return;
    response.setHeader('Retry-After', wait);
    const cause = `Without the API key, a caller may make ${rateLimit} requests a second`;
    throw new HttpError(
      429,
      word(msg`${cause}. Try again in ${wait} s, or raise the server's ${option('rateLimit')}.`, wording),
    );
  }

  function unauthorized(response: Response, detail: string, isInvalid = true): HttpError {
    response.setHeader('WWW-Authenticate', isInvalid ? 'Bearer error="invalid_token"' : 'Bearer');
    return new HttpError(401, detail);
  }

  /** For a caller who has shown nothing that counts. */
  function refusalOf({ tokenFault }: Caller, request: Request, response: Response, credential?: Credential): HttpError {
    if (tokenFault) return unauthorized(response, `The token is signed with the key, but can't be used. ${tokenFault}`);
    if (authorize)
      return unauthorized(response, 'This is not public, and the app has granted you nothing. Sign in.', false);
    if (key === undefined) {
      return new HttpError(
        403,
        `With no API key, this is for the server's own machine only, and the request is not local: ` +
          `${whyRemote(request, isListed)}. Set NEARMOST_API_KEY on the server, and send it as "Authorization: Bearer KEY".`,
      );
    }
    if (credential?.isFromUrl) {
      return unauthorized(
        response,
        'access_token is no token of this service. Get one from POST /tokens. The API key is never taken from a URL.',
      );
    }
    const cause = credential
      ? 'The API key is wrong, or the token was not signed with it.'
      : 'This needs the API key, or a token.';
    const cure = request.url.includes('access_token=') ? ' access_token is only for event streams.' : '';
    return unauthorized(response, `${cause} Send it as "Authorization: Bearer KEY".${cure}`, credential !== undefined);
  }

  /** The one check of a caller against what a route declares, and the collection in its path. */
  function check(caller: Caller, route: Route, request: Request, response: Response, credential?: Credential): Caller {
    const access = route.access as Exclude<Access, 'open'>;
    const collection = request.params.name as string | undefined;
    if (caller.grants) checkRate(caller, request, response);
    if (caller.expires !== undefined && !(caller.expires > Date.now())) {
      throw unauthorized(response, 'The token has expired. Get a new one.');
    }
    const isPermitted = permits(caller, access, collection);
    if (access === 'key' && key === undefined) {
      throw new HttpError(403, 'Tokens are signed with the API key, and the server has none. Set NEARMOST_API_KEY.');
    }
    if (caller.kind === 'public') {
      // A client with a bad token would otherwise be given less than it expects, and not know.
      const isMistaken = credential !== undefined && key !== undefined && !authorize;
      if (!isPermitted || (!publicRead && (isMistaken || route.upload)))
        throw refusalOf(caller, request, response, credential);
      // Beside a status other than 401, this says that the key might change the answer (RFC 9110, section 11.6.1).
      if (key !== undefined) response.setHeader('WWW-Authenticate', 'Bearer');
    } else if (!isPermitted) {
      const cause =
        access === 'key' ? 'Only the API key may do this' : `No grant allows ${describe(access, collection)}`;
      throw new HttpError(403, `${cause}.`);
    }
    // The app may go by a cookie, of which a shared cache takes no notice.
    if (authorize && caller.kind !== 'public') response.setHeader('Cache-Control', 'private');
    if (isWrite(access) || access === 'key') checkOrigin(request);
    return caller;
  }

  /** Gives the caller, or throws if the route is not for it. It takes no turn of its own for the key or a known token. */
  function admit(route: Route, request: Request, response: Response): Caller | Promise<Caller> {
    if (route.access === 'open') return anyone;
    const credential = takeCredential(request, route);
    const caller = identify(request, credential);
    return caller instanceof Promise
      ? caller.then((known) => check(known, route, request, response, credential))
      : check(caller, route, request, response, credential);
  }

  const mayRead = async (request: Request) =>
    permits(await identify(request, takeCredential(request)), 'read', request.params.name as string | undefined);

  function isOwnPage(origin: string, request: Request): boolean {
    const page = urlOf(origin);
    if (page === undefined || page.host !== urlOf(`${page.protocol}//${requestHost(request)}`)?.host) return false;
    // With no list of hosts, a rebound page matches too. It has no key, and no certificate for this server.
    return hosts !== undefined || key !== undefined || page.protocol === 'https:' || isFixedName(page.hostname);
  }

  function checkOrigin(request: Request): void {
    const { origin } = request.headers;
    if (origin === undefined || origin === ownOrigin || isOwnPage(origin, request)) return;
    if (origin !== '*' && (origins.has(origin) || (key !== undefined && origins.has('*')))) return;
    throw forbidden(msg`Pages from ${show(origin)} may not write here. Name that origin with ${option('cors')}.`);
  }

  /** What every request gets, whoever sends it. */
  const guard: RequestHandler = (request, response, next) => {
    response.setHeader('X-Content-Type-Options', 'nosniff');
    checkHost(request);
    share(request, response);
    next();
  };

  /** Answers a browser that asks whether it may send a request. Such a question never carries the key. */
  const preflight: RequestHandler = (request, response, next) => {
    if (request.method !== 'OPTIONS' || !request.headers['access-control-request-method']) return next();
    checkHost(request);
    if (!share(request, response)) {
      throw forbidden(
        msg`Pages from ${show(request.headers.origin)} may not call. Name that origin with ${option('cors')}.`,
      );
    }
    response.setHeaders(PREFLIGHT_HEADERS).status(204).end();
  };

  return { guard, admit, preflight, limitsFor, mayRead, mint };
}
