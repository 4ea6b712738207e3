// Who may ask what: host names, origins and the key.

import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler, Response } from 'express';
import { InputError, show } from '../core/errors.ts';
import { type Message, msg, option, type Wording, word } from '../core/message.ts';
import { type CallerLimits, FULL_LIMITS, PUBLIC_LIMITS } from './limits.ts';
import { whyRemote } from './local.ts';
import { hostName, isFixedName, parseHost, parseOrigin, requestHost, urlOf } from './origins.ts';
import { HttpError } from './problems.ts';

/** `open` needs no key. A batch query is a `read`, though it is posted. */
export type Access = 'open' | 'read' | 'write';

export interface GuardOptions {
  /**
   * The bearer token, by default NEARMOST_API_KEY. Without one, only this machine may read or write, and through no proxy.
   * `false` says that the app has decided who may come in.
   */
  apiKey?: string | false;
  /** @internal How to name these options to whoever runs the service. */
  wording?: Wording;
  /** Anyone may read, with lower limits on batches and files. */
  publicRead?: boolean;
  /** Origins whose pages may call. `*` lets any page read, and write only with the key. */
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

/** Digests have one length, so comparing them tells nothing of the key's. */
const digest = (text: string) => createHash('sha256').update(text).digest();

const tokenOf = ({ headers: { authorization = '' } }: Request) => /^Bearer +(\S.*)$/i.exec(authorization)?.[1];

/** The key in force. An empty variable is no key, and space around one is an accident of secret files. */
export function keyOf(apiKey: string | false | undefined = process.env.NEARMOST_API_KEY): string | undefined {
  const key = apiKey ? apiKey.trim() : '';
  if (/[^ -~]/.test(key)) {
    throw new InputError("The API key holds characters that a header can't carry. Use printable ASCII.");
  }
  return key || undefined;
}

/** @internal */
export function createGuard({
  apiKey,
  publicRead = false,
  cors = [],
  allowedHosts,
  publicUrl,
  wording,
}: GuardOptions = {}) {
  const forbidden = (message: Message) => new HttpError(403, word(message, wording));
  const key = keyOf(apiKey);
  if (publicUrl !== undefined && key === undefined && apiKey !== false) {
    throw new InputError(
      "With publicUrl, a proxy's clients could read and change everything. Set NEARMOST_API_KEY or apiKey to a long " +
        'secret, or pass apiKey: false if your app decides who comes in.',
    );
  }
  const keyDigest = key === undefined ? undefined : digest(key);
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

  /** Whether the caller may do everything: it has the key or, where there is none, is on this machine. */
  function isTrusted(request: Request): boolean {
    if (keyDigest === undefined) return apiKey === false || whyRemote(request, isListed) === undefined;
    const token = tokenOf(request);
    return token !== undefined && timingSafeEqual(digest(token), keyDigest);
  }

  const mayRead = (request: Request) => publicRead || isTrusted(request);

  function limitsFor(request: Request, response: Response): CallerLimits {
    if (isTrusted(request)) return FULL_LIMITS;
    // Beside a status other than 401, this says that the key might change the answer (RFC 9110, section 11.6.1).
    if (key !== undefined) response.setHeader('WWW-Authenticate', 'Bearer');
    return PUBLIC_LIMITS;
  }

  function refuse(request: Request, response: Response): never {
    if (key === undefined) {
      throw new HttpError(
        403,
        `With no API key, this is for the server's own machine only, and the request is not local: ` +
          `${whyRemote(request, isListed)}. Set NEARMOST_API_KEY on the server, and send it as "Authorization: Bearer KEY".`,
      );
    }
    const isMissing = tokenOf(request) === undefined;
    response.setHeader('WWW-Authenticate', isMissing ? 'Bearer' : 'Bearer error="invalid_token"');
    const cause = isMissing ? 'This needs the API key.' : 'The API key is wrong.';
    throw new HttpError(401, `${cause} Send it as "Authorization: Bearer KEY".`);
  }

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

  function guard(access: Access): RequestHandler {
    const needsTrust = access === 'write' || (access === 'read' && !publicRead);
    return (request, response, next) => {
      response.setHeader('X-Content-Type-Options', 'nosniff');
      checkHost(request);
      share(request, response);
      if (needsTrust && !isTrusted(request)) refuse(request, response);
      if (access === 'write') checkOrigin(request);
      next();
    };
  }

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

  return { guard, preflight, limitsFor, mayRead };
}
