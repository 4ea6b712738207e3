// Answers for a point given on the command line.
import { word } from '../../core/message.ts';
import type { Dataset } from '../../io/dataset.ts';
import { freeSuffix } from '../../io/write/format.ts';
import { cutNote } from '../../jobs/answer-table.ts';
import type { JobAnswers } from '../../jobs/answers.ts';
import { outputSpec } from '../../jobs/columns.ts';
import { type PlaceColumn, placeColumnsOf, placeReader } from '../../jobs/place-columns.ts';
import { placesIn } from '../../jobs/places.ts';
import type { Prepared } from '../../jobs/prepare.ts';
import type { JobQuestion } from '../../jobs/question.ts';
import { rowWorker } from '../../jobs/work.ts';
import type { Neighbors } from '../../query/neighbors.ts';
import type { Cell, ColumnType } from '../../table/cell.ts';
import type { Table } from '../../table/table.ts';
import { FLAG_WORDING } from '../flags.ts';
import type { Output } from '../output.ts';

export type Point = { lat: number; lon: number } | number[];

const ROWS_PER_CHUNK = 4096;

const tellOfCut = (question: JobQuestion) => console.error(`Note: ${word(cutNote(question), FLAG_WORDING)}.`);

/** An output of a file's own `columns`, and then the `added` ones. `isWhole` says that none of its own is left out. */
export function specForPlaces(
  { file, layout }: Dataset,
  columns: PlaceColumn[],
  added: Record<string, ColumnType | undefined>,
  isWhole: boolean,
) {
  const own = columns.map(({ heading }) => heading);
  const suffix = freeSuffix(Object.keys(added), new Set(own));
  const positionOf = (column: number | undefined) => {
    const found = columns.findIndex(({ position }) => position === column);
    return column === undefined || found < 0 ? undefined : found;
  };
  return {
    columns: [...own, ...Object.keys(added).map((name) => name + suffix)],
    headings: isWhole ? file.headings : undefined,
    idColumn: positionOf(file.idColumn),
    geometryColumn: positionOf(file.geometryColumn),
    numberStyles: columns.map(({ style }) => style),
    types: [...columns.map(({ type }) => type), ...Object.values(added)],
    hasPlaces: layout.kind === 'places',
  };
}

/** The places themselves, each with its rank and distance. */
export async function listNearest(
  places: Dataset,
  { table, kept }: Prepared,
  question: JobQuestion,
  point: Point,
  output: Output,
) {
  const placeColumns = placeColumnsOf(places, kept);
  const readPlace = placeReader(table, placeColumns);
  const { prefix = 'knn_' } = question;
  const spec = specForPlaces(
    places,
    placeColumns,
    { [`${prefix}rank`]: 'integer', [`${prefix}distance`]: 'number' },
    !kept,
  );

  const batch = { points: table.geometry.batch([point]), count: 1 };
  const { counts, more, neighbors } = (await placesIn(table, question).answer(batch)) as JobAnswers;
  const { starts, rows, distances, ranks } = neighbors as Neighbors;
  if (counts[0] === 0) console.error('No place is within the maximum distance.');
  if (more?.[0]) tellOfCut(question);
  return output.write(spec, async (writer) => {
    for (let rank = 0; rank < counts[0]; rank++) {
      const slot = starts[0] + rank;
      const cells: Cell[] = [];
      readPlace(rows[slot], cells);
      cells.push((ranks ? ranks[slot] : rank) + 1, table.geometry.round(distances[slot]));
      const shape = table.geometry.shape(rows[slot]);
      const { lat, lon } = (shape ? {} : table.geometry.point(rows[slot])) as { lat?: number; lon?: number };
      writer.encoder.row(cells, lat, lon, shape);
      if ((rank + 1) % ROWS_PER_CHUNK === 0) await writer.write(writer.encoder.take());
    }
    await writer.write(writer.encoder.take());
  });
}

/** The point as a file of one row would come out. */
export function answerPoint(table: Table, question: JobQuestion, point: Point, output: Output) {
  const [columns, cells] = Array.isArray(point)
    ? [['vector'], [point]]
    : [
        ['lat', 'lon'],
        [point.lat, point.lon],
      ];
  const queries = { points: table.geometry.batch([point]), usable: Int32Array.of(0), faults: new Map() };
  return output.write(outputSpec(question, { columns, types: columns.map(() => 'number') }), async (writer) => {
    const places = placesIn(table, question);
    const work = rowWorker(places, { question, spec: writer.spec, inputColumns: columns.length });
    const { chunk, counts } = await work({ cells: [cells], lines: [1] }, queries, (part) => writer.write(part.chunk));
    const isOutside = counts.outOfRange + counts.apart > 0 && question.kind !== 'summarize';
    if (isOutside && (await places.kinds()).areZones) console.error('The point lies outside every polygon.');
    if (counts.cut > 0) tellOfCut(question);
    await writer.write(chunk);
  });
}
