// Who may ask what: host names, origins and the key.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler, Response } from 'express';
import { InputError, show } from '../search/errors.ts';
import { hostName, isFixedName, isLoopback, parseHost, parseOrigin, urlOf } from './origins.ts';
import { HttpError } from './problems.ts';

/** `open` needs no key. A batch query is a `read`, though it is posted. */
export type Access = 'open' | 'read' | 'write';

export interface GuardOptions {
  /**
   * The bearer token, by default NEARMOST_API_KEY. Without one, only this machine may write.
   * `false` says that the app has decided who may come in.
   */
  apiKey?: string | false;
  /** Reads need no key. */
  publicRead?: boolean;
  /** Origins whose pages may call. `*` lets any page read, and write only with the key. */
  cors?: string[];
  /** Names to answer to, beside localhost and IP addresses. Left out, the names are the app's own affair. */
  allowedHosts?: string[];
  /** The address that browsers see, if a proxy stands between. */
  publicUrl?: string;
}

const PREFLIGHT_HEADERS = new Map([
  ['Access-Control-Allow-Methods', 'GET, HEAD, POST, PUT, PATCH, DELETE'],
  ['Access-Control-Allow-Headers', 'Authorization, Content-Type, Content-Encoding, If-Match, If-None-Match'],
  ['Access-Control-Max-Age', '7200'],
]);

/** Digests have one length, so comparing them tells nothing of the key's. */
const digest = (text: string) => createHash('sha256').update(text).digest();

/** The key in force. An empty variable is no key, and space around one is an accident of secret files. */
export function keyOf(apiKey: string | false | undefined = process.env.NEARMOST_API_KEY): string | undefined {
  const key = apiKey ? apiKey.trim() : '';
  if (/[^ -~]/.test(key)) {
    throw new InputError("The API key holds characters that a header can't carry. Use printable ASCII.");
  }
  return key || undefined;
}

/** @internal */
export function createGuard({ apiKey, publicRead = false, cors = [], allowedHosts, publicUrl }: GuardOptions = {}) {
  const key = keyOf(apiKey);
  const keyDigest = key === undefined ? undefined : digest(key);
  const origins = new Set(cors.map(parseOrigin));
  const ownOrigin = publicUrl && urlOf(publicUrl)?.origin;
  const hosts = allowedHosts?.concat(ownOrigin || []).map(parseHost);
  let lastGoodHost: string | undefined;

  /** A page whose own name is pointed at this machine (DNS rebinding) gives itself away by its Host. */
  function checkHost({ headers: { host } }: Request): void {
    if (hosts === undefined || host === undefined || host === lastGoodHost) return;
    const name = hostName(host) ?? '';
    const covers = (allowed: string) =>
      allowed === '*' || allowed === name || (allowed.startsWith('.') && `.${name}`.endsWith(allowed));
    if (!isFixedName(name) && !hosts.some(covers)) {
      throw new HttpError(403, `This server doesn't answer to ${show(host)}. Add it with --allow-host (allowedHosts).`);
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

  function checkKey({ headers: { authorization = '' } }: Request, response: Response, expected: Buffer): void {
    const token = /^Bearer +(\S.*)$/i.exec(authorization)?.[1];
    if (token !== undefined && timingSafeEqual(digest(token), expected)) return;
    response.setHeader('WWW-Authenticate', token === undefined ? 'Bearer' : 'Bearer error="invalid_token"');
    const cause = token === undefined ? 'This needs the API key.' : 'The API key is wrong.';
    throw new HttpError(401, `${cause} Send it as "Authorization: Bearer KEY".`);
  }

  function isOwnPage(origin: string, request: Request): boolean {
    const page = urlOf(origin);
    if (page === undefined || page.host !== urlOf(`${page.protocol}//${request.host}`)?.host) return false;
    // With no list of hosts, a rebound page matches too. It has no key, and no certificate for this server.
    return hosts !== undefined || key !== undefined || page.protocol === 'https:' || isFixedName(page.hostname);
  }

  function checkWriter(request: Request): void {
    if (key === undefined && apiKey !== false && request.ip !== undefined && !isLoopback(request.ip)) {
      throw new HttpError(403, 'With no API key, only this machine may write. Set NEARMOST_API_KEY on the server.');
    }
    const { origin } = request.headers;
    if (origin === undefined || origin === ownOrigin || isOwnPage(origin, request)) return;
    if (origin !== '*' && (origins.has(origin) || (key !== undefined && origins.has('*')))) return;
    throw new HttpError(403, `Pages from ${show(origin)} may not write here. Name that origin with --cors (cors).`);
  }

  function guard(access: Access): RequestHandler {
    const expected = access === 'write' || (access === 'read' && !publicRead) ? keyDigest : undefined;
    return (request, response, next) => {
      response.setHeader('X-Content-Type-Options', 'nosniff');
      checkHost(request);
      share(request, response);
      if (expected) checkKey(request, response, expected);
      if (access === 'write') checkWriter(request);
      next();
    };
  }

  /** Answers a browser that asks whether it may send a request. Such a question never carries the key. */
  const preflight: RequestHandler = (request, response, next) => {
    if (request.method !== 'OPTIONS' || !request.headers['access-control-request-method']) return next();
    checkHost(request);
    if (!share(request, response)) {
      throw new HttpError(
        403,
        `Pages from ${show(request.headers.origin)} may not call. Name that origin with --cors.`,
      );
    }
    response.setHeaders(PREFLIGHT_HEADERS).status(204).end();
  };

  return { guard, preflight };
}
