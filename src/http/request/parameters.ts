// Checks what arrives against a schema. A query's text is first read as the types that its schema declares,
// so that one schema serves a query string, a JSON body and OpenAPI.

import { z } from 'zod';
import { InputError, optionError, show } from '../../core/errors.ts';
import { parseNumber } from '../../table/numbers.ts';
import { DISTANCE } from '../option-schemas.ts';

export function searchOf(url: string): string {
  const start = url.indexOf('?');
  return start < 0 ? '' : url.slice(start + 1);
}

const unknown = (noun: string, name: string, known: string[]) =>
  optionError(`Unknown ${noun} ${show(name)}. ${known.length > 0 ? `Use ${known.join(', ')}` : 'Leave it out'}.`, name);

export function check<Schema extends z.ZodType>(schema: Schema, value: unknown, noun = 'member'): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue.code === 'unrecognized_keys') {
    const object = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
    const shape: Record<string, z.ZodType> = object instanceof z.ZodObject ? object.shape : {};
    const writable = Object.keys(shape).filter((name) => !shape[name].meta()?.readOnly);
    throw unknown(noun, issue.keys[0], writable);
  }
  const given = issue.path.reduce((outer, key) => (outer as Record<PropertyKey, unknown>)[key], value);
  const name = z.core.toDotPath(issue.path);
  const got = Array.isArray(given) ? `a list of ${given.length}` : show(given);
  if (name === '')
    throw new InputError(`The body ${given === undefined ? 'is required' : `${issue.message}, but got ${got}`}.`);
  const message =
    given === undefined ? `The ${noun} ${name} is required.` : `${name} ${issue.message}, but got ${got}.`;
  throw optionError(message, String(issue.path[0]), given);
}

/** Text that is no number stays text, for the schema to refuse. */
const readNumber = (text: string) => parseNumber(text) ?? text;

function readerOf(schema: z.core.$ZodType): (text: string) => unknown {
  if (schema instanceof z.ZodOptional) return readerOf(schema.unwrap());
  if (schema instanceof z.ZodArray) return (text) => text.split(',').map(readNumber);
  // The only unions are names of properties.
  if (schema instanceof z.ZodUnion) return (text) => (text === '' ? [] : text.split(',').map((name) => name.trim()));
  if (schema instanceof z.ZodBoolean) return (text) => (text === 'true' ? true : text === 'false' ? false : text);
  if (!(schema instanceof z.ZodNumber)) return (text) => text;
  // Schemas hold only finite numbers, and no distance is larger than the largest of them.
  return schema === DISTANCE ? (text) => (text === 'Infinity' ? Number.MAX_VALUE : readNumber(text)) : readNumber;
}

/** Reads the URL itself: `request.query` parses again at each use, and depends on the settings of the app. */
export function queryParser<Schema extends z.ZodObject>(schema: Schema): (url: string) => z.output<Schema> {
  const fields = new Map(Object.entries(schema.shape).map(([name, of]) => [name, { name, read: readerOf(of) }]));
  return (url) => {
    const values: Record<string, unknown> = {};
    const given = new URLSearchParams(searchOf(url));
    given.forEach((text, name) => {
      const field = fields.get(name);
      if (field === undefined) throw unknown('parameter', name, [...fields.keys()]);
      const value = field.read(text);
      const earlier = values[field.name];
      if (earlier === undefined) values[field.name] = value;
      // Generated clients send a list as one parameter for each member: bbox=1&bbox=2&bbox=3&bbox=4.
      else if (Array.isArray(earlier) && !`${given.get(name)}${text}`.includes(','))
        earlier.push(...(value as unknown[]));
      else throw optionError(`The parameter ${name} must be given once.`, name);
    });
    return check(schema, values, 'parameter');
  };
}
