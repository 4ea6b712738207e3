// What nearest, classify and estimate all do: read the places, index them, and answer for a point or a file.
import { optionError } from '../../core/errors.ts';
import { placeFault } from '../../geo/places.ts';
import type { Layout } from '../../io/detect/layout.ts';
import type { ReadOptions } from '../../io/options.ts';
import { joinedColumnsOf } from '../../jobs/answers.ts';
import { labelCaseNote, labelsIn } from '../../jobs/label-case.ts';
import { startThreadsFor } from '../../jobs/threads.ts';
import type { Kind } from '../../query/options.ts';
import { type Question, toQuestion } from '../../query/question.ts';
import { defaultVoters } from '../../query/shapes.ts';
import { propertyFor, targetIn } from '../../query/targets.ts';
import { segmentOf } from '../../table/segment.ts';
import { withoutUnits } from '../distance.ts';
import { checkScale } from '../options.ts';
import { type Output, type OutputFlags, openOutput } from '../output.ts';
import { loadPlaces, preparePlaces } from '../places.ts';
import { answerPoint, listNearest, type Point } from './one-point.ts';
import { answerFile, type QueryFlags } from './queries.ts';

interface AskFlags extends ReadOptions, QueryFlags, OutputFlags {
  k?: number;
  lat?: number;
  lon?: number;
  vector?: number[];
}

/** The one point to answer for, or undefined if there is a file of them. */
function pointOf({ lat, lon, vector, features }: AskFlags, queries: string | undefined): Point | undefined {
  const given = [lat ?? lon, vector, queries].filter((source) => source !== undefined);
  if (given.length !== 1) {
    throw optionError(
      `Give ${given.length > 1 ? 'only ' : ''}one of: --lat and --lon, --vector, or a file of queries.`,
    );
  }
  if (queries !== undefined) return undefined;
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

/** Vectors have no place on a map, so they make GeoJSON only where their rows bring a geometry. */
function requiringGeometry(output: Output): Output {
  return {
    ...output,
    write(spec, produce) {
      if (spec.geometryColumn !== undefined) return output.write(spec, produce);
      throw optionError(
        'GeoJSON needs a place for each row, and --features reads vectors. Write CSV or JSON, or, if the columns ' +
          'hold degrees, leave out --features.',
      );
    },
  };
}

export async function ask(kind: Kind, path: string, queries: string | undefined, flags: AskFlags): Promise<void> {
  const point = pointOf(flags, queries);
  checkScale(flags);
  if (path === '-' && queries === '-') throw optionError('Only one of the two files can be standard input.');
  // One point's row always says whether its vote was tied.
  const asked: Question = toQuestion(kind, {
    ties: kind === 'classify' && point !== undefined,
    ...withoutUnits(flags),
  });
  const started = queries === undefined ? [] : startThreadsFor(queries, flags.threads);
  const opened = await openOutput(flags, queries === undefined ? [path] : [path, queries]);
  const output = opened.format === 'geojson' && flags.features !== undefined ? requiringGeometry(opened) : opened;

  const { filter } = asked;
  const target = targetIn(asked);
  const keep = target && [propertyFor(target), ...(filter?.properties ?? [])];
  const places = await loadPlaces(path, { ...flags, keep, keepIds: false });
  checkVector(flags.vector, places.layout);
  const prepared = await preparePlaces(places, asked, flags.scale);
  const caseNote = asked.kind === 'classify' && labelCaseNote(labelsIn(prepared.table.cells.columns[0]));
  if (caseNote) console.error(`${places.file.name}: ${caseNote}`);
  const placeColumns = asked.kind === 'nearest' ? joinedColumnsOf(places) : undefined;
  const k = flags.k ?? (asked.kind === 'nearest' ? asked.k : defaultVoters([segmentOf(prepared.table)]));
  if (k !== asked.k) {
    console.error(
      `${places.file.name}: most places are lines or polygons, so -k is ${k} and the nearest alone answers`,
    );
  }
  const question = { ...asked, k, filter: undefined, placeColumns };

  if (!point) await answerFile(queries as string, places, prepared, question, flags, output, started);
  else if (question.kind === 'nearest') await listNearest(places, prepared.table, question, point, output);
  else await answerPoint(prepared.table, question, point, output);
}
