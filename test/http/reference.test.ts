// Holds the manual's references of the service to the code: nothing that exists is missing, and nothing named is made up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApi } from '../support/api.ts';
import { nearmost, ROOT } from '../support/cli.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r', '');
const codeIn = (text: string) => [...text.replace(/^```.*?^```/gms, '').matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const sorted = (names: string[]) => [...new Set(names)].sort();

/** The text under a heading such as `api.md#Tiles`, with its subsections. */
function section(name: string): string {
  const [page, heading] = name.split('#');
  const text = read(`docs/${page}`)
    .split(/^## /m)
    .find((part) => part.startsWith(`${heading}\n`));
  if (text === undefined) throw new Error(`There is no section ${name}.`);
  return text;
}

/** The code in the first column of each table that has this first header. */
function firstColumns(text: string, header: string): string[] {
  const tables = text.split('\n\n').filter((block) => block.startsWith(`| ${header} |`));
  return tables.flatMap((table) => table.split('\n').slice(2)).flatMap((row) => codeIn(row.split('|')[1] ?? ''));
}

/** Each route, with the names in its query and at the top of its body. OpenAPI is made from the route table. */
async function routes(): Promise<{ route: string; names: string[] }[]> {
  const { paths, components } = await (await startApi()).get('/openapi.json');
  return Object.keys(paths).flatMap((path) =>
    Object.keys(paths[path]).map((method) => {
      const { parameters = [], requestBody } = paths[path][method];
      const schema = requestBody?.content[Object.keys(requestBody.content)[0]].schema;
      const body = schema?.$ref ? components.schemas[schema.$ref.split('/').pop()] : schema;
      const members = Object.keys(body?.properties ?? {}).filter((name) => !body.properties[name].readOnly);
      const query = parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name);
      return {
        route: `${method.toUpperCase()} ${path.replace('/collections/{name}', '…')}`,
        names: [...query, ...members],
      };
    }),
  );
}

test('the tables of routes have every route, and no other', async () => {
  const named: string[] = [];
  let methods: string[] = [];
  let hadPath = true;
  // In "`GET`, `POST /a`, `/b`", both methods go with both paths.
  for (const code of ['api.md#Routes', 'live.md#Fences'].flatMap((name) => firstColumns(section(name), 'Route'))) {
    const [, method, path] = /^([A-Z]*) ?(.*)$/.exec(code);
    if (method) methods = hadPath ? [method] : [...methods, method];
    hadPath = path !== '';
    if (hadPath) named.push(...methods.map((each) => `${each} ${path}`));
  }
  expect(sorted(named)).toEqual(sorted((await routes()).map(({ route }) => route)));
});

/** The sections that describe some routes. The first is their own, and they share parameters with the others. */
const SECTIONS: [RegExp, ...string[]][] = [
  [/ …\/(nearest|classify|estimate|summarize)$/, 'api.md#Searching'],
  [/^GET …\/items/, 'api.md#Lists'],
  [/ …\/(items|claim)/, 'api.md#Writing'],
  [/\/(file|preview)$/, 'api.md#Files', 'api.md#Searching', 'api.md#Writing'],
  [/ …\/tiles/, 'api.md#Tiles'],
  [/ …\/fences/, 'live.md#Fences'],
  [/ \/tokens/, 'access.md#Tokens'],
  [/ (…|\/collections)$/, 'api.md#Collections'],
  [/./, 'api.md#Routes'],
];

test("each route's parameters are in its section, whose tables have no others", async () => {
  const all = await routes();
  const common = firstColumns(section('api.md#Common parameters'), 'Parameter');
  expect(all.flatMap(({ names }) => names)).toEqual(expect.arrayContaining(common));
  for (const entry of SECTIONS) {
    const [, ...sections] = entry;
    const own = all.filter(({ route }) => SECTIONS.find(([pattern]) => pattern.test(route)) === entry);
    const real = sorted(own.flatMap(({ names }) => names));
    const named = [...common, ...sections.flatMap((name) => codeIn(section(name)))];
    expect
      .soft({
        section: sections[0],
        missing: real.filter((name) => !named.includes(name)),
        madeUp: firstColumns(section(sections[0]), 'Parameter').filter((name) => !real.includes(name)),
      })
      .toEqual({ section: sections[0], missing: [], madeUp: [] });
  }
});

test('the table of flags has those of serve, but for the reading options that all commands share', async () => {
  const [help] = (await nearmost(['serve', '--help'])).stdout.split('Reading:');
  const flags = help.match(/(?<=^ {2})--[\w-]+/gm);
  expect(sorted(firstColumns(section('operating.md#Options'), 'Flag'))).toEqual(sorted(flags));
});

test('the table of options has those of createRouter', () => {
  // The built declarations, which leave out what is internal.
  const types = ['router', 'access/guard', 'access/callers', 'observe']
    .map((file) => read(`dist/http/${file}.d.ts`))
    .join('\n');
  const membersOf = (name: string): string[] => {
    const [, bases, body] = new RegExp(`interface ${name} (?:extends (.*?) )?\\{\\n(.*?)^\\}`, 'ms').exec(types);
    return [...(bases?.split(', ').flatMap(membersOf) ?? []), ...body.match(/(?<=^ {4})\w+(?=\??:)/gm)];
  };
  const named = firstColumns(section('operating.md#Running it'), 'Option of `createRouter`');
  expect(sorted(named)).toEqual(sorted(membersOf('RouterOptions')));
});
