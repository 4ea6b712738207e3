// Answers for a point given on the command line.
import { finish } from '../../core/steps.ts';
import type { Dataset } from '../../io/dataset.ts';
import { freeSuffix } from '../../io/write/format.ts';
import { ADDED_TYPES, type JobQuestion, placeColumnsOf, placeReader } from '../../jobs/answers.ts';
import { outputSpec } from '../../jobs/job.ts';
import { placesIn } from '../../jobs/places.ts';
import { rowWorker } from '../../jobs/work.ts';
import { ask, neighborsOf } from '../../query/ask.ts';
import type { Cell } from '../../table/cell.ts';
import { segmentOf } from '../../table/segment.ts';
import type { Table } from '../../table/table.ts';
import type { Output } from '../output.ts';

export type Point = { lat: number; lon: number } | number[];

/** The places themselves, each with its rank and distance. */
export function listNearest(places: Dataset, table: Table, question: JobQuestion, point: Point, output: Output) {
  const { headings, idColumn, geometryColumn } = places.file;
  const added = ['knn_rank', 'knn_distance'];
  const suffix = freeSuffix(added, new Set(places.file.columns));
  const columns = [...places.file.columns, ...added.map((name) => name + suffix)];
  const placeColumns = placeColumnsOf(places);
  const readPlace = placeReader(table, placeColumns);
  const found = neighborsOf(finish(ask([segmentOf(table)], question, { point })), 0);
  if (found.length === 0) console.error('No place is within the maximum distance.');

  const numberStyles = placeColumns.map(({ style }) => style);
  const types = [...placeColumns.map(({ type }) => type), ...added.map((name) => ADDED_TYPES[name])];
  const hasPlaces = !Array.isArray(point);
  return output.write(
    { columns, headings, idColumn, geometryColumn, numberStyles, types, hasPlaces },
    async (writer) => {
      for (const [rank, { row, distance }] of found.entries()) {
        const cells: Cell[] = [];
        readPlace(row, cells, 0);
        const shape = table.geometry.shape(row);
        if (shape && places.layout.fields[0].column === geometryColumn) cells[geometryColumn] = shape;
        const { lat, lon } = (shape ? {} : table.geometry.point(row)) as { lat?: number; lon?: number };
        writer.encoder.row([...cells, rank + 1, table.geometry.round(distance)], lat, lon, shape);
      }
      await writer.write(writer.encoder.take());
    },
  );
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
    const { chunk, outOfRange, apart } = await work({ cells: [cells], lines: [1] }, queries);
    if (outOfRange + apart > 0 && (await places.kinds()).areZones)
      console.error('The point lies outside every polygon.');
    await writer.write(chunk);
  });
}
