import { type Command, InvalidArgumentError } from 'commander';
import { SCALE_OPTIONS } from '../../io/options.ts';
import { JOB_OPTIONS } from '../../jobs/options.ts';
import { type Kind, QUESTION_OPTIONS } from '../../query/options.ts';
import { parseNumber } from '../../table/numbers.ts';
import { recordForEvaluate } from '../command-line.ts';
import { numberParser, withFlags, withMeasuringFlags, withRoleFlags } from '../flags.ts';
import { withExamples, withOutputFlags } from '../options.ts';

const parseDegrees = numberParser('decimal degrees, such as -22.5', Number.isFinite);

function parseVector(text: string): number[] {
  const numbers = text
    .trim()
    .replace(/^\[(.*)\]$/s, '$1')
    .split(',')
    .map(parseNumber);
  if (numbers.every((value): value is number => Number.isFinite(value))) return numbers;
  throw new InvalidArgumentError('Give numbers with commas between them, such as 5.1,3.5,-1.4.');
}

const JOINED_ID =
  "the column of ids, by default a Feature's id, a column named id, a key such as store_id, or the row number";

/** Adds the command for a kind of question: its options, the places, what to ask about, and how to read and write. */
function addQuestion(program: Command, kind: Kind, description: string, examples: string[]): void {
  const command = program
    .command(kind)
    .description(description)
    .argument(
      '<places>',
      'the known places: CSV, GeoJSON, JSON, NDJSON, xlsx, Parquet or a GIS file, or - for standard input',
    )
    .argument('[queries]', 'a file of points to answer for, in any of those formats');
  const threads = { type: 'count', help: 'the most threads for a large job (default: one a core, up to 5)' } as const;
  const self = {
    type: 'switch',
    help: 'in place of a queries file: answer for each place, leaving itself out',
  } as const;
  withFlags(command, { ...QUESTION_OPTIONS[kind], self, ...JOB_OPTIONS[kind], ...SCALE_OPTIONS, threads })
    .helpOption('-h, --help', 'show this help')
    .optionsGroup('One point, in place of a queries file:')
    .option('--lat <degrees>', 'its latitude', parseDegrees)
    .option('--lon <degrees>', 'its longitude', parseDegrees)
    .option('--vector <numbers>', 'its value for each of --features, such as 5.1,3.5', parseVector);
  withExamples(
    withRoleFlags(withMeasuringFlags(withOutputFlags(command), kind === 'nearest' ? JOINED_ID : undefined), 'query'),
    examples,
  );
  const forEvaluate = recordForEvaluate(command);
  command.action(async (places, queries, flags) => {
    const { ask } = await import('../run/ask.ts');
    await ask(kind, places, queries, { ...flags, evaluateArguments: forEvaluate() });
  });
}

export function addQuestions(program: Command): void {
  addQuestion(program, 'nearest', 'list the places nearest to a point, or to every row of a file', [
    'cities.csv --lat 48.85 --lon 2.35 -k 3',
    'stores.geojson customers.csv -k 1 --max-distance 5km -o pairs.csv',
    'shops.csv --self --within 25m --keep name',
    'amenities.csv homes.csv -k 1 --per kind',
    'songs.csv --features 2-65 --metric cosine new-songs.csv',
  ]);
  addQuestion(program, 'classify', 'label a point, or every row of a file, by a vote of the nearest places', [
    'places.xlsx gps.csv --label zone -o labeled.csv',
    'cities.csv --label country --lat -22.5 --lon 17.1',
    'iris.csv --label species --features 1-4 --vector 5.1,3.5,1.4,0.2',
  ]);
  addQuestion(program, 'estimate', 'estimate a number at a point, or at every row of a file, from the nearest places', [
    'wells.csv sites.geojson --value depth --weights distance -o sites-depth.geojson',
    'sales.parquet --value price --lat 51.5 --lon -0.12 --max-distance 500m',
  ]);
  addQuestion(
    program,
    'summarize',
    'count the places around a point, or every row of a file, and sum up their numbers',
    [
      'shops.csv sites.csv --within 500m --mean rating',
      'shops.csv districts.geojson --within 0',
      'amenities.csv homes.csv -k 1 --per kind',
    ],
  );
}
