// Holds docs/command.md and docs/library.md to the code. A table that follows "Options of `a` and `b`:" is about those
// commands or calls, and its first column names the options.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { parseAst } from 'vite';
import { describe, expect, test } from 'vitest';
import { addEvaluate } from '../src/cli/commands/evaluate.ts';
import { addExport } from '../src/cli/commands/export.ts';
import { addImport } from '../src/cli/commands/import.ts';
import { addInspect } from '../src/cli/commands/inspect.ts';
import { addQuestions } from '../src/cli/commands/questions.ts';
import { offeredIn } from '../src/core/options.ts';
import { BallTree, evaluate, GeoIndex, KnnClassifier, KnnRegressor } from '../src/index.ts';
import { READ_OPTIONS, SCALE_OPTIONS } from '../src/io/options.ts';
import { Catalog, classify, estimate, fileCollection, openStore, readDataset, summarize } from '../src/node.ts';
import { DEFAULT_DATA_DIR } from '../src/store/open.ts';
import { nearmost, ROOT } from './support/cli.ts';
import { tempFile } from './support/files.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r', '');
const codeIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const rowsOf = (table: string) =>
  table
    .trim()
    .split('\n')
    .map((line) => line.slice(1, -1).split('|'));

/** Each option that a page gives to a command or a call, with the text of its default and of its section. */
function optionsIn(page: string) {
  return page.split(/^#+ /m).flatMap((section) =>
    [...section.matchAll(/^Options of (.*):\n\n((?:\|.*\n)+)/gm)].flatMap(([, owners, table]) => {
      const [header, , ...rows] = rowsOf(table);
      return rows.flatMap((cells) =>
        codeIn(cells[0]).flatMap((code) =>
          codeIn(owners).map((owner) => ({
            owner,
            name: code.split(' ')[0],
            byDefault: header[1].trim() === 'Default' ? cells[1].trim() : '',
            meaning: cells[cells.length - 1],
            section,
          })),
        ),
      );
    }),
  );
}

describe('the command', () => {
  const page = read('docs/command.md');
  const documented = optionsIn(page);
  const program = new Command();
  for (const add of [addQuestions, addEvaluate, addInspect, addImport, addExport]) add(program);
  const names = program.commands.map((command) => command.name());

  test('every command is in the synopsis, and every table is about one', async () => {
    const listed = (await nearmost(['--help'])).stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm).sort();
    expect(page.match(/(?<=^nearmost )[a-z]+/gm).sort()).toEqual(listed);
    expect([...names, 'serve'].sort()).toEqual(listed);
    expect(new Set(documented.map(({ owner }) => owner))).toEqual(new Set(names));
  });

  describe.each(program.commands.map((command) => [command.name(), command] as const))('%s', (name, command) => {
    const own = documented.filter(({ owner }) => owner === name);

    test('has just the flags that are listed', () => {
      // The page gives the flags of a second file by a rule.
      const shared = codeIn(/All but (.*) have a twin/.exec(page)[1]);
      const twinned = own.filter(({ name, section }) => section.startsWith('Reading') && !shared.includes(name));
      const roles = name === 'evaluate' ? ['query', 'test'] : command.registeredArguments.length > 1 ? ['query'] : [];
      const twins = roles.flatMap((role) => twinned.map(({ name }) => name.replace(/^--(no-)?/, `$&${role}-`)));
      const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
      expect([...own.map(({ name }) => name), ...twins].sort()).toEqual(flags.sort());
    });

    test('has the defaults that its help gives', () => {
      for (const { name, byDefault, meaning } of own) {
        const { description, defaultValue } = command.options.find(
          ({ short, long }) => short === name || long === name,
        );
        const inHelp = String(defaultValue ?? (/\bdefault\b/.test(description) ? description : ''));
        const stated = byDefault || (/By default [^.]*/.exec(meaning)?.[0] ?? '');
        expect(stated !== '', `whether ${name} has a default`).toBe(inHelp !== '');
        const words = inHelp.split(/[\s,;:()]+/);
        expect(words, name).toEqual(expect.arrayContaining([...codeIn(stated), ...(stated.match(/\d[\d.]*/g) ?? [])]));
      }
    });
  });
});

describe('the library', async () => {
  const page = read('docs/library.md');
  const documented = optionsIn(page);
  const places = Array.from({ length: 40 }, (_, row) => ({ lat: (row * 7) % 40, lon: (row * 11) % 37 }));
  const labels = places.map((_, row) => (row % 3 === 0 ? 'rare' : 'usual'));
  const values = places.map((_, row) => row * row);
  const vectors = places.map(({ lat, lon }) => [lat + 1, lon]);
  const index = GeoIndex.from(places);
  const here = { lat: 20.5, lon: 20.25 };
  const collection = async () => {
    const rows = places.map(({ lat, lon }, row) => `${lat},${lon},${labels[row]}\n`);
    const dataset = await readDataset(tempFile('places.csv', `lat,lon,kind\n${rows.join('')}`));
    return fileCollection('places', dataset, { label: 'kind' });
  };

  /** Each of these refuses an unknown option with a list of the known ones. */
  const CALLS = {
    'GeoIndex.from': (options) => GeoIndex.from(places, options).save(),
    'BallTree.from': (options) => BallTree.from(vectors, options).nearest([3, 4]),
    'index.nearest': (options) => index.nearest(here, options),
    'index.forEachNearest': (options) => {
      let found: number[];
      index.forEachNearest([here], options, (_query, _rows, distances, count) => {
        found = [...distances.slice(0, count)];
      });
      return found;
    },
    KnnClassifier: (options) => new KnnClassifier(index, labels, options).predict(here),
    KnnRegressor: (options) => new KnnRegressor(index, values, options).predict(here),
    evaluate: (options) => evaluate(index, labels, options).results,
    openStore,
    'catalog.put': async (options) => (await Catalog.open()).put('places', { id: 'a', ...here }, options),
    'catalog.patch': async (options) => (await Catalog.open()).patch('places', 'a', (item) => item, options),
    'catalog.upsert': async (options) => (await Catalog.open()).upsert('places', [], options),
    'catalog.replace': async (options) => (await Catalog.open()).replace('places', [], options),
    'catalog.claim': async (options) => (await Catalog.open()).claim('places', here, (item) => item, options),
    'collection.nearest': async (options) => (await collection()).nearest(here, options),
    'collection.list': async (options) => (await collection()).list(options),
    classify: async (options) => (await classify(await collection(), here, options)).votes,
    estimate: async (options) => estimate(await collection(), here, options),
    summarize: async (options) => summarize(await collection(), here, options),
  };

  /** The members of a published interface, without those that it inherits. */
  const membersOf = (path: string, name: string) =>
    new RegExp(`interface ${name} .*?^}`, 'ms').exec(read(`dist/${path}.d.ts`))[0].match(/(?<=^ {4})\w+/gm);

  const TYPED = {
    readDataset: [
      ...offeredIn('library', { ...READ_OPTIONS, ...SCALE_OPTIONS }).map(([name]) => name),
      ...membersOf('io/options', 'ReadOptions'),
      ...membersOf('io/load', 'DatasetOptions'),
    ],
    'Catalog.open': membersOf('catalog/catalog', 'CatalogOptions'),
  };

  async function knownTo(call: (options: object) => unknown): Promise<string[]> {
    const { message } = await (async () => call({ unknown: 1 }))().catch((error) => error);
    return /^Unknown option "unknown"\. Use (.*)\.$/.exec(message)[1].split(', ');
  }

  const owners = [...Object.keys(CALLS), ...Object.keys(TYPED)];

  test('every table is about a call that is checked here', () => {
    expect(new Set(documented.map(({ owner }) => owner))).toEqual(new Set(owners));
  });

  test.each(owners)('%s has just the options that are listed', async (owner) => {
    const known = TYPED[owner] ?? (await knownTo(CALLS[owner]));
    const own = documented.filter((option) => option.owner === owner);
    const listed = own.map(({ name }) => name);
    expect(known).toEqual(expect.arrayContaining(listed));
    // The questions of a collection share a table, and the text around it has the options of only some of them.
    const shared = own.find(({ name }) => name === 'except');
    const inText = shared ? codeIn(shared.section).flatMap((code) => code.match(/\w+/g) ?? []) : [];
    expect(known.filter((name) => !listed.includes(name) && !inText.includes(name))).toEqual([]);
  });

  test.each([
    ['configure', async (options) => (await Catalog.open()).configure('places', options)],
    ['patchMany', async (options) => (await Catalog.open()).patchMany('places', [], (item) => item, options)],
    ['save', (options) => index.save(options)],
    ['BallTree.load', (options) => BallTree.load(BallTree.from(vectors).save(), options)],
  ])('the signature of %s shows its options', async (name, call) => {
    const [, shown] = new RegExp(`\`${name}\\([^\`]*\\{ ([^\`]*) }\\)\``).exec(page);
    expect(shown.split(', ').map((member) => member.split(':')[0])).toEqual(await knownTo(call));
  });

  test.each(documented.filter(({ byDefault }) => byDefault !== ''))(
    '$name of $owner is $byDefault by default',
    async ({ owner, name, byDefault }) => {
      const [first, last] = codeIn(byDefault).map((code) => JSON.parse(code.replaceAll("'", '"')));
      const value = last === undefined ? first : Array.from({ length: last - first + 1 }, (_, at) => first + at);
      if (owner === 'openStore') expect(value).toBe(DEFAULT_DATA_DIR);
      else expect(await CALLS[owner]({ [name]: value })).toEqual(await CALLS[owner]({}));
    },
  );

  test.each([
    ['nearmost', 'src/index.ts'],
    ['nearmost/node', 'src/node.ts'],
  ])('%s has just the exports that are listed', (entry, path) => {
    const exported = { value: [], type: [] };
    for (const { exportKind, specifiers } of parseAst(read(path), { lang: 'ts' }).body) {
      for (const one of specifiers) exported[exportKind === 'type' ? 'type' : one.exportKind].push(one.exported.name);
    }
    const rows = rowsOf(page.split('## Exports')[1]).filter(([from]) => codeIn(from)[0] === entry);
    expect(rows.flatMap((cells) => codeIn(cells[1])).sort()).toEqual(exported.value.sort());
    expect(rows.flatMap((cells) => codeIn(cells[2])).sort()).toEqual(exported.type.sort());
  });
});
