// How the service's messages name options.
import type { Wording } from '../core/message.ts';
import { offeredIn } from '../core/options.ts';
import { READ_OPTIONS, WRITE_OPTIONS } from '../io/options.ts';
import { QUESTION_OPTIONS } from '../query/options.ts';

const PARAMETERS = new Set(
  [READ_OPTIONS, WRITE_OPTIONS, ...Object.values(QUESTION_OPTIONS)]
    .flatMap((declared) => [...offeredIn('request', declared), ...offeredIn('upload', declared)])
    .map(([name]) => name),
).add('replace');

/** A value as it goes into a URL. Commas and colons need no escape there. */
const inUrl = (value: string | number | boolean) =>
  new URLSearchParams({ '': String(value) })
    .toString()
    .slice(1)
    .replace(/%2C|%3A/g, decodeURIComponent);

export const PARAMETER_WORDING: Wording = {
  has: (name) => PARAMETERS.has(name),
  name: (name) => name,
  settings: (settings) => settings.map(([name, value]) => `${name}=${inUrl(value)}`).join('&'),
};

/**
 * A client with a form of its own, such as the map page, sends `names`: a query string that gives the form's word for
 * each option, and under `header.true` its word for a value.
 */
export function uploadWording(names: string | undefined): Wording {
  if (names === undefined) return PARAMETER_WORDING;
  const words = new URLSearchParams(names);
  const name = (option: string) => `“${words.get(option) ?? option}”`;
  return {
    has: (option) => words.has(option),
    name,
    settings: (settings) =>
      settings.map(([option, value]) => `${name(option)}: ${words.get(`${option}.${value}`) ?? value}`).join(' and '),
  };
}
