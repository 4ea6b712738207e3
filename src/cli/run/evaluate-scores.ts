// Reads the files of an evaluation and scores them.

import { counted } from '../../core/counts.ts';
import { InputError, optionError, show } from '../../core/errors.ts';
import { finish } from '../../core/steps.ts';
import type { Filter } from '../../filter/filter.ts';
import type { Dataset } from '../../io/dataset.ts';
import { findField } from '../../io/detect/fields.ts';
import type { ReadOptions } from '../../io/options.ts';
import { drowningFeature } from '../../io/profile.ts';
import { labelCaseNote } from '../../jobs/label-case.ts';
import type { Prepared } from '../../jobs/prepare.ts';
import { areAmong } from '../../jobs/same-points.ts';
import { shapesOf } from '../../jobs/shapes.ts';
import { evaluate } from '../../learn/evaluation/evaluate.ts';
import type { Evaluation } from '../../learn/evaluation/types.ts';
import type { VoteRules } from '../../learn/rules.ts';
import { FEWEST_PLACES } from '../../learn/uncertainty/trials.ts';
import type { Classify, Estimate, Question } from '../../query/question.ts';
import { defaultVoters } from '../../query/shapes.ts';
import { learnFrom } from '../../query/uncertainty.ts';
import type { Context } from '../../report/words.ts';
import { allRows } from '../../search/nodes.ts';
import type { Points } from '../../table/geometry.ts';
import { segmentOf } from '../../table/segment.ts';
import { splitMetric } from '../options.ts';
import { loadPlaces, preparePlaces } from '../places.ts';
import { startProgress } from '../progress.ts';
import { SecondFile } from '../second-file.ts';

export interface ScoreFlags extends ReadOptions, VoteRules {
  label?: string;
  value?: string;
  k?: number[];
  buffer?: number;
  group?: string;
  test?: string;
  testColumn?: string;
  queries?: string;
  predictions?: string;
  report?: string;
  maxDistance?: number;
  filter?: Filter;
}

type Truths = (string | null)[] | Float64Array;

/** The rows that are scored: those of the index, or of the test file. */
interface Scored {
  points: Points;
  truths: Truths;
  ids: (row: number) => string;
  /** Their file, and the row of it that each is, unless they are all its rows. */
  dataset: Dataset;
  rows?: Int32Array;
}

export interface Scores extends Scored {
  evaluation: Evaluation;
  context: Context;
  /** Whether --uncertainty would work at the best setting. */
  isLearnable: boolean;
}

async function loadTest(
  path: string,
  places: Dataset,
  column: string,
  flags: ScoreFlags,
  { table, scale }: Prepared,
): Promise<Scored> {
  const isLabels = flags.label !== undefined;
  // A column that was given by its number goes by its name in a test file that has one of that name.
  const { name } = findField(places.file, column, 'label');
  const wanted = flags.testColumn === undefined ? [name, column] : [flags.testColumn];
  const keep = flags.predictions === undefined ? wanted : undefined;
  const test = await new SecondFile('test', flags, scale).load(path, places, table, keep);
  if (!flags.buffer && test.size === places.size && places.shapeCount === 0 && areAmong(test.points, places.points)) {
    console.error(
      `${test.file.name}: these rows are the places, so each votes for itself and the scores are too high. ` +
        'Leave out --test to score each row without itself.',
    );
  }
  const own = wanted.find((one) => test.fields.some((field) => field.name === one)) ?? flags.testColumn ?? column;
  const truths = isLabels ? test.labels(own, 'testColumn') : test.numbers(own, 'testColumn');
  let blanks = 0;
  for (const truth of truths) blanks += +(truth === null || Number.isNaN(truth));
  if (blanks === test.size) {
    throw new InputError(
      `${test.file.name}: no row has anything in ${show(own)}. Name another column with --test-column.`,
    );
  }
  if (blanks > 0) console.error(`${test.file.name}: left out ${blanks} of ${test.size} rows, with no ${own}`);
  return { points: test.points, truths, ids: (row) => test.id(row), dataset: test };
}

/** Only a point can be left out and scored by its neighbors. */
function withoutShapes({ file }: Dataset, prepared: Prepared): Prepared {
  const { table, rows } = prepared;
  const shapes = shapesOf(table);
  if (!shapes) return prepared;
  if (2 * shapes.count > table.size) {
    throw new InputError(
      `${file.name} holds shapes, so there is nothing to score: a point in a polygon gets its label exactly, with no vote. ` +
        'To check the answers against points whose own are known, give those with --test FILE.',
    );
  }
  console.error(`${file.name}: left out ${counted(shapes.count, 'shape')}, since only points can be scored`);
  const kept = allRows(table.size).filter((row) => !shapes.has(row));
  return { ...prepared, table: finish(table.select(kept, table.ids)), rows: kept.map((row) => rows[row]) };
}

function isLearnable({ table, question }: Prepared, search: Pick<Question, 'k' | 'maxDistance' | 'metric'>): boolean {
  if (table.geometry.shapeCount > 0 || table.size < FEWEST_PLACES) return false;
  // Only a range can leave too few of them with a neighbor.
  if (search.maxDistance === undefined) return true;
  try {
    finish(learnFrom(segmentOf(table), { ...question, ...search, uncertainty: true } as Classify | Estimate));
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

export async function score(path: string, column: string, given: ScoreFlags): Promise<Scores> {
  const { reading: flags, metric } = splitMetric(given);
  const { group, filter, scale, classWeights, minConfidence } = flags;
  const [cell] = filter?.queryProperties ?? [];
  if (cell !== undefined) {
    throw optionError(
      `evaluate can't score a --filter that names ${show(`query.${cell}`)}. Leave that part out, or run classify or estimate with --self.`,
    );
  }
  const keep = [column, ...(group === undefined ? [] : [group]), ...(filter?.properties ?? [])];
  const places = await loadPlaces(path, {
    ...flags,
    keep: flags.predictions === undefined || flags.test !== undefined ? keep : undefined,
  });
  const tell = (note: string) => console.error(`${places.file.name}: ${note}`);
  const nameOf = (name: string, option: string) => {
    const field = findField(places.file, name, option);
    return places.file.hasHeader ? field.name : `column ${field.name}`;
  };

  const target =
    flags.label === undefined
      ? ({ kind: 'estimate', value: column } as const)
      : ({ kind: 'classify', label: column } as const);
  const prepared = await preparePlaces(places, { ...target, k: 1, filter }, { scale });
  const model = flags.test === undefined ? withoutShapes(places, prepared) : prepared;
  const k = flags.k ?? (defaultVoters([segmentOf(model.table)]) === 1 ? [1] : undefined);
  const { table, rows } = model;
  const { index } = table.geometry;
  const [targets] = table.cells.columns;
  const hint = scale === undefined && drowningFeature(places)?.hint;
  if (hint) tell(hint);

  const allGroups = group === undefined ? undefined : places.labels(group, 'group');
  const groups = allGroups && Array.from(rows, (row) => allGroups[row]);
  const loners = groups?.filter((name) => name === null).length;
  if (loners) tell(`${loners} of ${index.size} places have no ${group}, so each is a group of its own`);
  const test = flags.test === undefined ? undefined : await loadTest(flags.test, places, column, flags, model);
  const queries =
    flags.queries === undefined
      ? undefined
      : await new SecondFile('query', flags, model.scale).load(flags.queries, places, table, []);

  const buffer = flags.buffer;
  const context: Context = {
    target: nameOf(column, 'label'),
    unit: places.layout.kind === 'places' ? 'metres' : 'plain',
    buffer,
    group: group && nameOf(group, 'group'),
    classWeights,
    minConfidence,
  };
  const progress = process.stderr.isTTY ? await startProgress() : undefined;
  const onProgress = (done: number, total: number) => progress?.update(done, done / total);
  const options = {
    k,
    buffer,
    groups,
    metric,
    maxDistance: flags.maxDistance,
    queries: queries?.points,
    onProgress,
    suspects: flags.predictions !== undefined,
    calibration: flags.report !== undefined,
  };
  const scoresOf = (evaluation: Evaluation, truths: Truths): Scores => ({
    evaluation,
    context,
    isLearnable: isLearnable(prepared, { k: evaluation.best.k, maxDistance: flags.maxDistance, metric }),
    ...(test ?? { points: table.geometry.points, truths, ids: (row) => places.id(rows[row]), dataset: places, rows }),
  });
  try {
    if (target.kind === 'classify') {
      const labels = Array.from(rows, (_, row) => targets.label(targets.entryOf(row)));
      const tested = (test?.truths ?? []) as (string | null)[];
      const caseNote = labelCaseNote([...new Set([...labels, ...tested])].filter((label) => label !== null));
      if (caseNote) tell(caseNote);
      const held = test && { points: test.points, labels: test.truths };
      const evaluation = evaluate<unknown, string | number>(index, labels, {
        ...options,
        classWeights,
        minConfidence,
        test: held,
      });
      return scoresOf(evaluation, labels);
    }
    const values = Float64Array.from(rows, (_, row) => targets.amount(targets.entryOf(row)));
    const held = test && { points: test.points, values: test.truths as Float64Array };
    return scoresOf(evaluate(index, { values }, { ...options, test: held }), values);
  } finally {
    progress?.stop();
  }
}
