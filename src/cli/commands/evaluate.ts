import { type Command, InvalidArgumentError, Option } from 'commander';
import { SCALE_OPTIONS } from '../../io/options.ts';
import { OUTPUT_FORMATS } from '../../io/write/format.ts';
import { VOTE_RULES } from '../../learn/rules.ts';
import { SEARCH } from '../../query/options.ts';
import { recordOptions } from '../command-line.ts';
import { parseDistance } from '../distance.ts';
import { withFlags, withMeasuringFlags, withRoleFlags } from '../flags.ts';
import { withExamples, withOutputFlags } from '../options.ts';

const MOST_KS = 1000;

/** Every other option means the same to classify and estimate. */
const ONLY_HERE = /^--(buffer|group|queries|report|predictions|output|format|raw|(no-)?test(-.*)?)$/;

function parseKs(text: string): number[] {
  const ks = new Set<number>();
  for (const part of text.split(',')) {
    const [, first, last = first] = /^(\d{1,9})(?:\s*(?:\.\.|-)\s*(\d{1,9}))?$/.exec(part.trim()) ?? [];
    if (!(+first >= 1 && +last >= +first)) {
      throw new InvalidArgumentError(
        'Give whole numbers of 1 or more: one, a rising range or a list, such as 5, 1..25 or 1,3,5.',
      );
    }
    for (let k = +first; k <= +last; k++) {
      if (ks.add(k).size > MOST_KS) {
        throw new InvalidArgumentError(
          `Give at most ${MOST_KS} values. A list such as 1,10,100,1000 covers a wide range.`,
        );
      }
    }
  }
  return [...ks];
}

export function addEvaluate(program: Command): void {
  const command = program
    .command('evaluate')
    .description('measure how far to trust the labels or estimates, and choose k')
    .argument(
      '<places>',
      'the known places: CSV, GeoJSON, JSON, NDJSON, xlsx, Parquet or a GIS file, or - for standard input',
    )
    .option('--label <column>', 'the column of labels to predict')
    .addOption(
      new Option('--value <column>', 'the column of numbers to predict').conflicts([
        'label',
        'classWeights',
        'minConfidence',
      ]),
    )
    .option('-k <counts>', 'the values of k to score, such as 5, 1..25 or 1,3,5 (default: 1..25)', parseKs)
    .option('--queries <file>', 'the points that you mean to label, to score and choose k at their distances')
    .option(
      '--predictions <file>',
      'also write each scored row with its prediction, ranked by how likely it is mislabeled',
    )
    .option('--report <file>', 'also write a self-contained HTML page, with charts and a map of the mistakes')
    .helpOption('-h, --help', 'show this help')
    .optionsGroup('What to hold out (default: each row in turn):')
    .option('--buffer <distance>', 'also everything nearer to the row than this, such as 500m', parseDistance)
    .addOption(new Option('--group <column>', 'also every row with the same value in this column').conflicts('test'))
    .option('--test <file>', 'score the rows of this file instead')
    .option('--test-column <column>', 'its true labels or values (default: as --label or --value)')
    .optionsGroup('Voting:');
  withFlags(command, { maxDistance: SEARCH.maxDistance, filter: SEARCH.filter, ...SCALE_OPTIONS, ...VOTE_RULES });
  const formats = OUTPUT_FORMATS.filter((format) => format !== 'geojson');
  withMeasuringFlags(withOutputFlags(command, { type: formats }));
  withRoleFlags(command, 'test');
  withRoleFlags(command, 'query');
  const carried = recordOptions(command, (flag) => !ONLY_HERE.test(flag));
  withExamples(command, [
    'places.csv --label zone --queries gps.csv',
    'houses.csv --value price --buffer 500m --report report.html',
    'places.csv --label zone --predictions checked.xlsx',
    'train.csv --label digit --features 1-64 --test test.csv -k 1..9',
  ]).action(async (places, flags) => {
    const { runEvaluate } = await import('../run/evaluate.ts');
    await runEvaluate(places, flags, carried);
  });
}
