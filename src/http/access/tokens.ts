// Tokens: grants in a JWT that is signed with the key, so that every replica can check one and none has to store it.
import { randomBytes } from 'node:crypto';
import { formatCount } from '../../core/counts.ts';
import { InputError } from '../../core/errors.ts';

export const TOKEN_LIMITS = {
  /** Proxies commonly allow 8 kB for one header, or for the URL. */
  length: 7500,
  /** In seconds. */
  ttl: 30 * 86_400,
  defaultTtl: 3600,
} as const;

const ALGORITHM = 'HS256';
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]+$/;

export const mayBeToken = (text: string) => JWT.test(text);

function checkLength({ length }: string): void {
  if (length <= TOKEN_LIMITS.length) return;
  throw new InputError(
    `These grants make a token of ${formatCount(length)} characters, and the most is ${formatCount(TOKEN_LIMITS.length)}. ` +
      'Choose the items with a filter in place of a long list of ids.',
  );
}

/** `expires` is in milliseconds since 1970. The grants have been checked. */
export async function signToken(key: string, grants: unknown, ttl: number) {
  const { SignJWT } = await import('jose/jwt/sign');
  const seconds = Math.ceil(Date.now() / 1000 + ttl);
  // The id tells apart two tokens of one second, so that each has a rate limit of its own.
  const token = await new SignJWT({ grants, exp: seconds, jti: randomBytes(9).toString('base64url') })
    .setProtectedHeader({ alg: ALGORITHM, typ: 'JWT' })
    .sign(Buffer.from(key));
  checkLength(token);
  return { token, expires: 1000 * seconds };
}

/** What a token says, even if it has expired. Undefined unless it was signed with this key. It throws for a bad one that was. */
export async function readToken(key: string, token: string): Promise<{ grants: unknown; expires: number } | undefined> {
  const [{ jwtVerify }, errors] = await Promise.all([import('jose/jwt/verify'), import('jose/errors')]);
  try {
    const { payload } = await jwtVerify(token, Buffer.from(key), { algorithms: [ALGORITHM], requiredClaims: ['exp'] });
    checkLength(token);
    return { grants: payload.grants, expires: 1000 * (payload.exp as number) };
  } catch (error) {
    if (error instanceof errors.JWTExpired) return { grants: [], expires: 0 };
    if (error instanceof errors.JWTClaimValidationFailed) {
      throw new InputError(
        `Its claim ${error.claim} is ${error.reason === 'missing' ? 'missing' : 'not valid now'}. Give it as seconds since 1970.`,
      );
    }
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}
