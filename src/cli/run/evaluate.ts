// Checks the command line, has the files scored, and writes the outcome in each form that was asked for.

import { basename, resolve } from 'node:path';
import { optionError } from '../../core/errors.ts';
import type { Evaluation } from '../../learn/evaluation/types.ts';
import { describeRange, describeScheme, verdict } from '../../report/words.ts';
import type { Cell } from '../../table/cell.ts';
import { pathArgument, quote } from '../command-line.ts';
import { withoutUnits } from '../distance.ts';
import { checkScale } from '../options.ts';
import { type Output, type OutputFlags, openOutput } from '../output.ts';
import { checkOutputName } from '../output-name.ts';
import { type ScoreFlags, type Scores, score } from './evaluate-scores.ts';
import { conclusion, evaluationText } from './evaluate-text.ts';

interface EvaluateFlags extends ScoreFlags, OutputFlags {
  report?: string;
}

function checkUsage(flags: EvaluateFlags, inputs: string[]): void {
  const { buffer, maxDistance, report, output } = flags;
  checkScale(flags);
  if (inputs.filter((path) => path === '-').length > 1)
    throw optionError('Only one of the files can be standard input.');
  if (buffer && (buffer === Infinity || buffer > (maxDistance ?? Infinity))) {
    throw optionError(
      `--buffer leaves no neighbor${maxDistance === undefined ? '' : ' within --max-distance'}. Give a smaller one.`,
    );
  }
  const given = Object.keys(flags);
  if (flags.test === undefined && given.some((key) => key.startsWith('test'))) {
    throw optionError('The --test-… options describe a test file. Name it with --test.');
  }
  if (flags.queries === undefined && given.some((key) => key.startsWith('query'))) {
    throw optionError('The --query-… options describe a file of queries. Name it with --queries.');
  }
  if (report !== undefined && resolve(report) === resolve(output ?? '-')) {
    throw optionError('The report and the scores would go to the same place. Give --report a file of its own.');
  }
}

/** The command line that uses the best setting. There is none if no row got an answer. */
function commandFor({ kind, best }: Evaluation, path: string, queries: string | undefined, carried: string[]) {
  if (best.coverage === 0) return null;
  const files = [path, queries ?? 'QUERIES'].map(pathArgument);
  const setting = ['-k', String(best.k), ...(best.weights === 'uniform' ? [] : ['--weights', best.weights])];
  return ['nearmost', kind === 'labels' ? 'classify' : 'estimate', ...files, ...carried, ...setting]
    .map(quote)
    .join(' ');
}

function toJson({ evaluation, context }: Scores, command: string | null): string {
  const range = describeRange(evaluation, context);
  const words = [describeScheme(evaluation, context), ...verdict(evaluation, context), ...(range ? [range] : [])];
  const summary = { ...context, ...evaluation, predictions: undefined, errors: undefined, verdict: words, command };
  return `${JSON.stringify(summary, null, 2)}\n`;
}

function writeRows({ kind, results, best }: Evaluation, output: Output): Promise<void> {
  const scores =
    kind === 'labels'
      ? ['accuracy', 'accuracy_low', 'accuracy_high', 'balanced_accuracy', 'macro_f1', 'accuracy_when_answered']
      : ['rmse', 'mae', 'r2'];
  const types = ['integer', 'text', ...scores.map(() => 'number' as const), 'number', 'boolean'] as const;
  return output.write(
    { columns: ['k', 'weights', ...scores, 'coverage', 'best'], types: [...types] },
    async (writer) => {
      for (const result of results) {
        const cells: Cell[] =
          'rmse' in result
            ? [result.rmse, result.mae, result.r2]
            : [
                result.accuracy,
                ...result.interval,
                result.balancedAccuracy,
                result.macroF1,
                result.accuracyWhenAnswered,
              ];
        writer.encoder.row([result.k, result.weights, ...cells, result.coverage, result === best]);
      }
      await writer.write(writer.encoder.take());
    },
  );
}

/** `carried` holds the words of the options that classify and estimate take too. */
export async function runEvaluate(path: string, given: EvaluateFlags, carried: string[]): Promise<void> {
  const flags = withoutUnits(given);
  const column = flags.label ?? flags.value;
  if (column === undefined)
    throw optionError('Say what to predict: --label COLUMN for labels, or --value COLUMN for numbers.');
  const inputs = [path, flags.test, flags.queries].filter((input) => input !== undefined);
  checkUsage(flags, inputs);
  const reportFlags = flags.report === undefined ? undefined : ({ output: flags.report, format: 'table' } as const);
  const report = reportFlags && (await openOutput(reportFlags, inputs));
  if (reportFlags) checkOutputName(reportFlags.output, 'html');
  const output = await openOutput(flags, inputs);
  if (output.format === 'geojson') {
    throw optionError('Scores have no places to put in GeoJSON. Write .csv or .json, or see the map in --report.');
  }

  const scores = await score(path, column, flags);
  const { evaluation, context, points, truths, ids } = scores;
  const command = commandFor(evaluation, path, flags.queries, carried);

  // First, because a reader such as `head` can end the command while the scores are written.
  if (report) {
    const { renderReport } = await import('../../report/report.ts');
    const title = `${context.target} in ${path === '-' ? 'standard input' : basename(path)}`;
    const places = 'lat' in points ? points : undefined;
    const page = await renderReport({ evaluation, context, title, command: command ?? '', places, truths, ids });
    await report.writeText(page);
    console.error(`Wrote the report to ${flags.report}`);
  }

  if (output.format === 'json') return output.writeText(toJson(scores, command));
  if (output.format === 'table') {
    const width = (output.isOnScreen && process.stdout.columns) || undefined;
    return output.writeText((output.isOnScreen ? '\n' : '') + evaluationText(evaluation, context, command, width));
  }
  await writeRows(evaluation, output);
  console.error(conclusion(evaluation, context, command, process.stderr.columns || undefined));
}
