import { z } from 'zod';
import { parseNumber } from '../io/numbers.ts';
import { WEIGHTINGS } from '../learn/weights.ts';
import { InputError, show } from '../search/errors.ts';

const MAX_K = 1000;

const text = z.string('must be given once');
const number = text.transform(parseNumber).pipe(z.number('must be a number'));

// The library checks ranges. Only the cap on k belongs to the service.
const search = {
  lat: number,
  lon: number,
  k: number.pipe(z.number().max(MAX_K, `must be at most ${MAX_K}`)).optional(),
  maxDistance: number.optional(),
};

export const nearestParameters = z.strictObject({ ...search, minDistance: number.optional() });

export const classifyParameters = z.strictObject({
  ...search,
  label: text.optional(),
  weights: z.enum(WEIGHTINGS, `must be ${WEIGHTINGS.join(' or ')}`).optional(),
});

export function parseQuery<Schema extends z.ZodObject>(
  schema: Schema,
  query: Record<string, unknown>,
): z.output<Schema> {
  const result = schema.safeParse(query);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue.code === 'unrecognized_keys') {
    throw new InputError(`Unknown parameter ${show(issue.keys[0])}. Use ${Object.keys(schema.shape).join(', ')}.`);
  }
  const name = String(issue.path[0]);
  if (query[name] === undefined) throw new InputError(`The parameter ${name} is required.`);
  throw new InputError(`${name} ${issue.message}, but got ${show(query[name])}.`);
}
