// Who a request comes from, and so what it may do.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request } from 'express';
import type { Catalog } from '../../catalog/catalog.ts';
import { type CallerCatalog, GrantedCatalog } from '../../catalog/grants/granted-catalog.ts';
import { EVERY_COLLECTION, type Grant, Grants } from '../../catalog/grants/grants.ts';
import { BoundedCache } from '../../core/cache.ts';
import { InputError, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { Credential } from './credential.ts';
import { mayBeToken, readToken, signToken } from './tokens.ts';

/** `true` grants everything, and `false` or nothing leaves the caller what is public. */
export type Authorization =
  | boolean
  | null
  | undefined
  | Grant[]
  | {
      grants: Grant[];
      /** Whose rate limit the request counts toward. By default, its address's. */
      user?: string;
      /** When its streams end, in milliseconds since 1970. */
      expires?: number;
    };

export interface CallerOptions {
  /**
   * The bearer token, by default NEARMOST_API_KEY. Without one, only this machine may read or write, and through no proxy.
   * `false` says that the app has decided who may come in.
   */
  apiKey?: string | false;
  /** Anyone may read everything, with lower limits on batches and files. */
  publicRead?: boolean;
  /** Collections that anyone may read, each as `stores`, or as `stores:name,kind` for only those properties. */
  public?: string[];
  /** Says what a request may do, unless it has the key or a token. This machine is then no longer trusted by itself. */
  authorize?: (request: Request) => Authorization | Promise<Authorization>;
}

/** @internal */
export interface Caller {
  /** `trusted` is this machine where there is no key, or whoever the app lets do everything. */
  kind: 'key' | 'trusted' | 'token' | 'app' | 'public';
  /** Undefined for one who may do everything. */
  grants?: Grants;
  catalog: CallerCatalog;
  /** Whose rate limit it counts toward. Undefined for its address's. */
  name?: string;
  /** In milliseconds since 1970. */
  expires?: number;
  /** Why its token doesn't count, although it was signed with the key. */
  tokenFault?: string;
}

/** In characters of tokens, or of grants as JSON. Parsed, each also takes about as much as `ENTRY_CHARS` would. */
const CACHED_CHARS = 2 ** 25;
const ENTRY_CHARS = 1000;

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

export function publicGrant(text: string): Grant {
  const [, name = '', names] = (typeof text === 'string' && /^([^:]+)(?::(.*))?$/s.exec(text)) || [];
  const collection = name.trim();
  if (collection === '' || collection.includes(',')) {
    throw new InputError(
      `${show(text)} is not one collection to make public. Give one such as stores, or stores:name,kind for only those properties.`,
    );
  }
  const properties = names?.split(',').map((property) => property.trim());
  return { collection, actions: ['read'], properties: properties?.filter((property) => property !== '') };
}

function publicGrants({ public: listed = [], publicRead }: CallerOptions): Grant[] {
  if (!Array.isArray(listed))
    throw new InputError(`public must be a list such as ['stores'], but got ${show(listed)}.`);
  if (publicRead && listed.length > 0) {
    throw new InputError('Reading everything is public already, so naming collections would hide nothing. Choose one.');
  }
  return (publicRead ? [EVERY_COLLECTION] : listed).map(publicGrant);
}

/** @internal `isLocal` tells a request from this machine. */
export function createCallers(catalog: Catalog, options: CallerOptions, isLocal: (request: Request) => boolean) {
  const { apiKey, authorize } = options;
  const key = keyOf(apiKey);
  const keyDigest = key === undefined ? undefined : digest(key);
  const common = publicGrants(options);
  const callerWith = (kind: Caller['kind'], given: unknown, name?: string, expires?: number): Caller => {
    const grants = new Grants(given, common);
    return { kind, grants, catalog: new GrantedCatalog(catalog, grants), name, expires };
  };
  const [keyHolder, trusted] = (['key', 'trusted'] as const).map(
    (kind): Caller => ({ kind, grants: undefined, catalog, name: undefined, expires: undefined }),
  );
  const anyone = callerWith('public', []);
  const [byToken, byGrants] = [0, 1].map(() => new BoundedCache<string, Caller>(CACHED_CHARS));

  async function verify(request: Request, token: string): Promise<Caller> {
    try {
      const claims = await readToken(key as string, token);
      if (claims) {
        // The last character of a signature can be spelled in several ways, so the claims are what names a token.
        const name = digest(token.split('.')[1]).toString('base64');
        return byToken.set(token, callerWith('token', claims.grants, name, claims.expires), token.length + ENTRY_CHARS);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...(await withoutCredential(request)), tokenFault: error.message };
    }
    return withoutCredential(request);
  }

  async function askApp(request: Request): Promise<Caller> {
    const answer = await authorize?.(request);
    if (!answer) return anyone;
    if (answer === true) return trusted;
    const { grants, user, expires } = isObject(answer)
      ? (answer as Exclude<typeof answer, Grant[]>)
      : { grants: answer };
    try {
      // A member that is undefined by mistake must not pass for one that was left out.
      const text = JSON.stringify(grants ?? null, (_, value) => value ?? null);
      const known =
        byGrants.get(text) ?? byGrants.set(text, callerWith('app', JSON.parse(text)), text.length + ENTRY_CHARS);
      return {
        ...known,
        name: user == null ? undefined : `user ${user}`,
        expires: expires == null ? undefined : Number(expires),
      };
    } catch (cause) {
      // The fault is the app's, and not the client's.
      process.emitWarning(`authorize returned what can't be used. ${(cause as Error).message}`);
      throw new TypeError('authorize must return a list of grants, true or false.', { cause });
    }
  }

  function withoutCredential(request: Request): Caller | Promise<Caller> {
    if (authorize) return askApp(request);
    return key === undefined && (apiKey === false || isLocal(request)) ? trusted : anyone;
  }

  /** A credential from a URL is never taken as the key. The caller may have expired. */
  function identify(request: Request, credential: Credential | undefined): Caller | Promise<Caller> {
    if (credential === undefined || keyDigest === undefined) return withoutCredential(request);
    const { text, isFromUrl } = credential;
    const known = byToken.get(text);
    if (known) return known;
    if (!isFromUrl && timingSafeEqual(digest(text), keyDigest)) return keyHolder;
    return mayBeToken(text) ? verify(request, text) : withoutCredential(request);
  }

  function mint(grants: unknown[], ttl: number) {
    callerWith('token', grants);
    return signToken(key as string, grants, ttl);
  }

  return { key, anyone, identify, mint };
}
