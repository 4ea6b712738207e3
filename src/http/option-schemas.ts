// Declared options as schemas, which check a query or a body and describe it in OpenAPI.
import { z } from 'zod';
import { type Declaration, type Declarations, helpOf, offeredIn } from '../core/options.ts';
import { REQUEST_LIMITS } from './limits.ts';

const { pageSize, summedProperties } = REQUEST_LIMITS;
const SHARE = 'must be a share from 0 to 1';
export const number = z.number('must be a number');
export const text = z.string('must be text');
const filled = text.min(1, 'must not be empty');

/** With commas between them or, in a body, as a list. */
export const NAMES = z.union([text, z.array(filled)], 'must be names of properties');

/** Each message continues a sentence that starts with the option's name. */
const SCHEMAS = {
  count: number.int('must be a whole number').min(1, 'must be at least 1').max(pageSize, `must be at most ${pageSize}`),
  distance: z.number('must be a number with no unit (metres, for places)').min(0, 'must be 0 or more'),
  share: number.min(0, SHARE).max(1, SHARE),
  switch: z.boolean('must be true or false'),
  text: filled,
  column: filled,
  columns: filled,
  property: text.min(1, 'must name a property'),
  filter: text,
};

const SUMMED = NAMES.refine((given) => {
  const names = typeof given === 'string' ? given.split(',') : given;
  return names.length <= summedProperties && names.every((name) => name.trim() !== '');
}, `must name up to ${summedProperties} properties`);

const TYPE_NOTES: Record<string, string> = { distance: ' Inclusive. Metres, for places.', filter: ' CQL2 text.' };

export const DISTANCE: z.core.$ZodType = SCHEMAS.distance;

function schemaOf(declaration: Declaration, place: 'request' | 'upload'): z.ZodType {
  const { type, required } = declaration;
  const help = helpOf(declaration);
  const schema =
    type === 'columns' && place === 'request'
      ? SUMMED
      : typeof type === 'string'
        ? SCHEMAS[type]
        : z.enum(type, `must be ${type.join(' or ')}`);
  const description = `${help[0].toUpperCase()}${help.slice(1)}.${TYPE_NOTES[String(type)] ?? ''}`;
  return (required === true ? schema : schema.optional()).meta({ description, default: declaration.default });
}

/** The members of a query or a body. */
export function schemasOf(place: 'request' | 'upload', declared: Declarations): z.ZodRawShape {
  return Object.fromEntries(
    offeredIn(place, declared).map(([name, declaration]) => [name, schemaOf(declaration, place)]),
  );
}
