// Minting a token, which only the key may do.
import { z } from 'zod';
import { ACTIONS } from '../../catalog/grants/grants.ts';
import { TOKEN_LIMITS } from '../access/tokens.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { JSON_TYPE, json } from '../response/reply.ts';
import { type Route, route } from '../route.ts';
import * as schemas from '../schemas.ts';

export type Mint = (grants: unknown[], ttl: number) => Promise<{ token: string; expires: number }>;

const grant = z
  .object({
    collection: z.string().describe('A name, or `*` for every collection.'),
    actions: z.array(z.enum(ACTIONS)),
    ids: z.array(z.string()).optional().describe('Only the items with these ids.'),
    filter: z.string().optional().describe('Only the items that pass this CQL2 text.'),
    properties: z.array(z.string()).optional().describe('Only these properties.'),
  })
  .meta({ id: 'Grant' });

const badTtl = `must be a number of seconds above 0 and at most ${TOKEN_LIMITS.ttl}`;
const badGrants = 'must be a list of at least one grant';

const minting = (each: z.ZodType) =>
  schemas.object({
    grants: z.array(each, badGrants).min(1, badGrants),
    ttl: z
      .number(badTtl)
      .positive(badTtl)
      .max(TOKEN_LIMITS.ttl, badTtl)
      .optional()
      .describe(`Seconds until the token expires, by default ${TOKEN_LIMITS.defaultTtl}.`),
  });

export const tokenRoute = (mint: Mint): Route =>
  route({
    name: 'createToken',
    method: 'post',
    path: '/tokens',
    summary: 'A token that has some grants, for a client that must not have the key',
    access: 'key',
    query: schemas.object({}),
    body: { schema: minting(z.unknown()), whole: minting(grant), bytes: REQUEST_LIMITS.settingsBytes },
    answer: { type: JSON_TYPE, schema: z.object({ token: z.string(), expires: z.iso.datetime() }) },
    async handle({ body }) {
      const { token, expires } = await mint(body.grants, body.ttl ?? TOKEN_LIMITS.defaultTtl);
      return { ...json({ token, expires: new Date(expires) }), headers: { 'Cache-Control': 'no-store' } };
    },
  });
