// Tokens: grants in a JWT that is signed with the key, so that every replica can check one and none has to store it.
import { randomBytes } from 'node:crypto';
import { formatCount } from '../core/counts.ts';
import { InputError } from '../core/errors.ts';

export const TOKEN_LIMITS = {
  /** Proxies commonly allow 8 kB for one header, or for the URL. */
  length: 7500,
  /** In seconds. */
  ttl: 30 * 86_400,
  defaultTtl: 3600,
} as const;

const ALGORITHM = 'HS256';
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]+$/;

export const mayBeToken = (text: string) => text.length <= TOKEN_LIMITS.length && JWT.test(text);

/** `expires` is in milliseconds since 1970. The grants have been checked. */
export async function signToken(key: string, grants: unknown, ttl: number) {
  const { SignJWT } = await import('jose/jwt/sign');
  const seconds = Math.ceil(Date.now() / 1000 + ttl);
  // The id tells apart two tokens of one second, so that each has a rate limit of its own.
  const token = await new SignJWT({ grants, exp: seconds, jti: randomBytes(9).toString('base64url') })
    .setProtectedHeader({ alg: ALGORITHM, typ: 'JWT' })
    .sign(Buffer.from(key));
  if (token.length <= TOKEN_LIMITS.length) return { token, expires: 1000 * seconds };
  throw new InputError(
    `The token would have ${formatCount(token.length)} characters, and the most is ${formatCount(TOKEN_LIMITS.length)}. ` +
      'Choose the items with a filter in place of a long list of ids.',
  );
}

/** What a token says, even if it has expired. Undefined unless it was signed with this key. */
export async function readToken(key: string, token: string): Promise<{ grants: unknown; expires: number } | undefined> {
  const [{ jwtVerify }, errors] = await Promise.all([import('jose/jwt/verify'), import('jose/errors')]);
  try {
    const { payload } = await jwtVerify(token, Buffer.from(key), { algorithms: [ALGORITHM], requiredClaims: ['exp'] });
    return { grants: payload.grants, expires: 1000 * (payload.exp as number) };
  } catch (error) {
    if (error instanceof errors.JWTExpired) return { grants: [], expires: 0 };
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}
