// Checks the command line, has the files scored, and writes the outcome in each form that was asked for.

import { basename, extname, resolve } from 'node:path';
import { optionError } from '../../core/errors.ts';
import type { Evaluation } from '../../learn/evaluation/types.ts';
import { rankingOf } from '../../report/measure.ts';
import { describeRange, verdict } from '../../report/verdict.ts';
import { describeScheme } from '../../report/words.ts';
import type { Cell } from '../../table/cell.ts';
import { pathArgument, quote } from '../command-line.ts';
import { withoutUnits } from '../distance.ts';
import { checkScale } from '../options.ts';
import { forFeatures, type Output, type OutputFlags, openOutput, statOf } from '../output.ts';
import { BY_EXTENSION, checkOutputName } from '../output-name.ts';
import { writePredictions } from './evaluate-predictions.ts';
import { type ScoreFlags, type Scores, score } from './evaluate-scores.ts';
import { conclusion, evaluationText } from './evaluate-text.ts';

type EvaluateFlags = ScoreFlags & OutputFlags;

function checkUsage(flags: EvaluateFlags, inputs: string[]): void {
  const { buffer, maxDistance, report, predictions, output } = flags;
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
  if (predictions === undefined) return;
  if ([output ?? '-', report].some((other) => other !== undefined && resolve(other) === resolve(predictions))) {
    throw optionError('Two outputs would go to the same place. Give --predictions a file of its own.');
  }
  if (
    predictions !== '-' &&
    statOf(predictions)?.isFile() !== false &&
    !BY_EXTENSION.has(extname(predictions).toLowerCase())
  ) {
    throw optionError(
      `Can't tell a format for --predictions from the name ${predictions}. End it in one of ${[...BY_EXTENSION.keys()].join(', ')}.`,
    );
  }
}

/** The command line that uses the best setting. There is none if no row got an answer. */
function commandFor({ evaluation, isLearnable }: Scores, path: string, queries: string | undefined, carried: string[]) {
  const { kind, best } = evaluation;
  if (rankingOf(evaluation).best.coverage === 0) return null;
  const files = [path, queries ?? 'QUERIES'].map(pathArgument);
  const setting = ['-k', String(best.k), ...(best.weights === 'uniform' ? [] : ['--weights', best.weights])];
  if (isLearnable) setting.push('--uncertainty');
  return ['nearmost', kind === 'labels' ? 'classify' : 'estimate', ...files, ...carried, ...setting]
    .map(quote)
    .join(' ');
}

function toJson({ evaluation, context }: Scores, command: string | null): string {
  const range = describeRange(evaluation, context);
  const words = [...verdict(evaluation, context), describeScheme(evaluation, context), ...(range ? [range] : [])];
  const byRow = { predictions: undefined, errors: undefined, nearest: undefined, suspects: undefined };
  const summary = { ...context, ...evaluation, ...byRow, verdict: words, command };
  return `${JSON.stringify(summary, null, 2)}\n`;
}

function writeRows(evaluation: Evaluation, output: Output): Promise<void> {
  const { results, best } = rankingOf(evaluation);
  const scores =
    evaluation.kind === 'labels'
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
  const rowFlags = { output: flags.predictions, raw: flags.raw };
  const predictions = flags.predictions === undefined ? undefined : await openOutput(rowFlags, inputs);

  const scores = await score(path, column, flags);
  const { evaluation, context, points, truths, ids } = scores;
  const command = commandFor(scores, path, flags.queries, carried);

  // First, because a reader such as `head` can end the command while the scores are written.
  if (predictions) {
    await writePredictions(scores, forFeatures(predictions, flags.features));
    if (flags.predictions !== '-')
      console.error(
        `Wrote the predictions to ${flags.predictions}. Sort by knn_suspect to see the likeliest mistakes first.`,
      );
  }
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
