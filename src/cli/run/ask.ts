// What nearest, classify, estimate and summarize all do: read the places, index them, and answer for a point or a file.
import { optionError, show } from '../../core/errors.ts';
import { word } from '../../core/message.ts';
import { finish } from '../../core/steps.ts';
import { placeFault } from '../../geo/places.ts';
import type { Dataset } from '../../io/dataset.ts';
import type { Layout } from '../../io/detect/layout.ts';
import type { ReadOptions } from '../../io/options.ts';
import { findKey, idsOf, type Key } from '../../jobs/keys.ts';
import { labelCaseNote, labelsIn } from '../../jobs/label-case.ts';
import { joinedColumnsOf } from '../../jobs/place-columns.ts';
import { namesIn, type Prepared } from '../../jobs/prepare.ts';
import { type JobQuestion, toJobQuestion } from '../../jobs/question.ts';
import { ownRowsOf } from '../../jobs/self.ts';
import { PLAN_BYTES, startThreadsFor } from '../../jobs/threads.ts';
import type { Kind } from '../../query/options.ts';
import { type Question, toQuestion } from '../../query/question.ts';
import { defaultVoters } from '../../query/shapes.ts';
import { checkLearnable, learnFrom, wantsModel } from '../../query/uncertainty.ts';
import { notBetweenPoints } from '../../search/search-index.ts';
import { segmentOf } from '../../table/segment.ts';
import { withoutUnits } from '../distance.ts';
import { FLAG_WORDING } from '../flags.ts';
import { checkScale, splitMetric } from '../options.ts';
import { forFeatures, type OutputFlags, openOutput } from '../output.ts';
import { loadPlaces, preparePlaces } from '../places.ts';
import { rereadable } from '../reread.ts';
import { answerPoint, listNearest, type Point } from './one-point.ts';
import { answerFile, type QueryFlags } from './queries.ts';

interface AskFlags extends ReadOptions, QueryFlags, OutputFlags {
  k?: number;
  within?: number;
  self?: boolean;
  keep?: string[];
  prefix?: string;
  shares?: boolean;
  lat?: number;
  lon?: number;
  vector?: number[];
}

/** The one point to answer for, or undefined if there is a file of them. */
function pointOf({ lat, lon, vector, features, self }: AskFlags, queries: string | undefined): Point | undefined {
  const given = [lat ?? lon, vector, queries, self].filter((source) => source !== undefined);
  if (given.length !== 1) {
    throw optionError(
      `Give ${given.length > 1 ? 'only ' : ''}one of: --lat and --lon, --vector, a file of queries, or --self.`,
    );
  }
  if (queries !== undefined || self) return undefined;
  if (vector && features === undefined) throw optionError('--vector needs --features, to name its columns.');
  if (vector) return vector;
  if (features !== undefined) throw optionError('With --features, give the point as --vector.');
  if (lat === undefined || lon === undefined) throw optionError('Give both --lat and --lon.');
  const fault = placeFault(lat, lon, false);
  if (fault) throw optionError(`--lat and --lon: ${fault}.`);
  return { lat, lon };
}

function checkVector(vector: number[] | undefined, layout: Layout): void {
  if (vector && layout.kind === 'vectors' && vector.length !== layout.dimensions) {
    throw optionError(`--vector has ${vector.length} numbers, but --features gives ${layout.dimensions}.`);
  }
}

function checkUsage(question: Question, point: Point | undefined, flags: AskFlags): void {
  checkScale(flags);
  if (wantsModel(question)) checkLearnable(question);
  const [cell] = question.filter?.queryProperties ?? [];
  if (point && cell !== undefined) {
    throw optionError(
      `--filter names ${show(`query.${cell}`)}, but one point has no cells. Write the value in its place, or give a file of queries.`,
    );
  }
  if (flags.self && Object.keys(flags).some((name) => name.startsWith('query'))) {
    throw optionError(
      'The --query-… options describe a file of queries, and with --self there is none. Leave them out.',
    );
  }
}

/** What is left to settle once the places are known. */
function questionFor(places: Dataset, prepared: Prepared, flags: AskFlags, key?: Key): JobQuestion {
  const { table, question: asked, kept } = prepared;
  const tell = (note: string) => console.error(`${places.file.name}: ${note}`);
  if (asked.metric === 'geodesic' && table.geometry.shapeCount > 0) throw notBetweenPoints();
  const caseNote = asked.kind === 'classify' && labelCaseNote(labelsIn(table.cells.columns[0]));
  if (caseNote) tell(caseNote);
  if (key?.note) tell(word(key.note, FLAG_WORDING));

  const segments = [segmentOf(table)];
  const hasDefaultK = flags.k === undefined && flags.within === undefined;
  const k = hasDefaultK && asked.kind !== 'nearest' ? defaultVoters(segments) : asked.k;
  if (k !== asked.k) tell(`most places are lines or polygons, so -k is ${k} and the nearest alone answers`);
  const { prefix, shares, self } = flags;
  const settled = { ...asked, k };
  if (wantsModel(settled)) settled.model = finish(learnFrom(segments[0], settled));
  const question = { ...finish(toJobQuestion(segments, settled, { prefix, shares, hasDefaultK })), self };
  if (!key) return question;
  // Under a prefix of the user's, the place's `id` would only repeat the added one, and take its name.
  const repeatsId = prefix !== undefined && places.idField?.name === 'id';
  const placeColumns = joinedColumnsOf(places, kept).filter(({ heading }) => !(repeatsId && heading === 'id'));
  return { ...question, placeColumns, idHeading: key.heading };
}

export async function ask(kind: Kind, path: string, queries: string | undefined, given: AskFlags): Promise<void> {
  const { reading: flags, metric } = splitMetric(withoutUnits(given));
  const point = pointOf(flags, queries);
  if (path === '-' && queries === '-') throw optionError('Only one of the two files can be standard input.');
  // One point's row always says whether its vote was tied.
  const asked: Question = toQuestion(kind, { ties: kind === 'classify' && point !== undefined, ...flags, metric });
  checkUsage(asked, point, flags);
  const room = asked.per !== undefined || asked.filter?.queryProperties.length ? PLAN_BYTES : 0;
  const started = point ? [] : startThreadsFor(queries ?? path, flags.threads, room);
  const opened = await openOutput(flags, queries === undefined ? [path] : [path, queries]);
  const output = forFeatures(opened, flags.features);

  const placesFile = flags.self ? await rereadable(path) : () => path;
  const keep = kind === 'nearest' ? undefined : namesIn(asked);
  const places = await loadPlaces(placesFile(), { ...flags, keep, keepIds: false });
  checkVector(flags.vector, places.layout);
  const key = kind === 'nearest' && !point ? findKey(places) : undefined;
  const model = await preparePlaces(places, asked, { scale: flags.scale, keep: flags.keep, key });
  const question = questionFor(places, model, flags, key);

  if (point && kind === 'nearest') return listNearest(places, model, question, point, output);
  if (point) return answerPoint(model.table, question, point, output);
  const ids =
    key && (model.rows.length === places.size ? model.table.ids : flags.self ? idsOf(places, key) : undefined);
  const ownRows = flags.self ? ownRowsOf(places, model.rows, ids) : undefined;
  const source = queries === undefined ? placesFile : () => queries;
  await answerFile({ source, places, model, question, ownRows, output, started }, flags);
}
