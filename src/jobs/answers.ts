// The cells that each kind of question adds to a query's row.
import { columnTypesOf } from '../io/column-types.ts';
import type { Dataset } from '../io/dataset.ts';
import type { CellWriter } from '../io/write/format.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Means, Votes } from '../learn/tally.ts';
import type { Answers } from '../query/ask.ts';
import type { Neighbors } from '../query/neighbors.ts';
import type { Question } from '../query/question.ts';
import type { Cell, ColumnType } from '../table/cell.ts';
import { Kind } from '../table/column.ts';
import type { NumberStyle } from '../table/numbers.ts';
import type { Table } from '../table/table.ts';
import { shapesOf } from './shapes.ts';

/** A question, and what its output shows. Plain data. */
export type JobQuestion = Question & {
  filter?: undefined;
  /** For `nearest`. */
  placeColumns?: PlaceColumn[];
};

export interface PlaceColumn {
  heading: string;
  /** Its name in the table. */
  name: string;
  /** Set if its numbers are kept as they are spelled. */
  style?: NumberStyle;
  type?: ColumnType;
  /** Set if a shape's type stands in for its cell. */
  isAbridged?: boolean;
}

/** As much of Answers as a vote or an estimate needs, which can cross to another process. */
export type JobAnswers = Pick<Answers, 'counts' | 'nearest' | 'labels' | 'neighbors'> & {
  votes?: Pick<Votes, 'winners' | 'confidences' | 'ties'>;
  means?: Pick<Means, 'values'>;
};

export function placeColumnsOf({ file, layout, names, table }: Dataset): PlaceColumn[] {
  const types = columnTypesOf(file, layout);
  return file.columns.map((heading, position) => {
    const name = names[position] as string;
    const column = table.cells.dense(name);
    return {
      heading,
      name,
      style: column && column.kindSet & Kind.SPELLED ? column.style : undefined,
      type: types[position],
    };
  });
}

/** A join writes a place many times, so it leaves out the coordinates of shapes. */
export function joinedColumnsOf(places: Dataset): PlaceColumn[] {
  const { layout, shapeCount, size } = places;
  const columns = placeColumnsOf(places);
  if (shapeCount === 0 || layout.kind !== 'places') return columns;
  const holders = [layout.source, ...layout.fallbacks].flatMap((source) =>
    source.kind === 'cell' ? source.field.column : [],
  );
  return columns.flatMap((column, position) => {
    if (!holders.includes(position)) return column;
    return shapeCount === size ? [] : { ...column, isAbridged: true };
  });
}

/** Returns what puts a place's cells, as its file has them, into `cells` from position `at`. */
export function placeReader(table: Table, columns: PlaceColumn[]) {
  const positions = new Map(columns.map(({ name }, position) => [name, position]));
  const dense = columns.map(({ name }) => table.cells.dense(name));
  const shapes = shapesOf(table);
  return (row: number, cells: Cell[], at: number): void => {
    for (let position = 0; position < dense.length; position++) {
      const type = columns[position].isAbridged ? shapes?.typeOf(row) : undefined;
      cells[at + position] = type ?? dense[position]?.written(dense[position]?.entryOf(row) as number) ?? null;
    }
    if (!table.cells.hasSparse) return;
    table.cells.forEach(row, (name, column, entry) => {
      const position = positions.get(name);
      if (position !== undefined && !dense[position]) cells[at + position] = column.written(entry);
    });
  };
}

/** The names of the added cells, and last the note. */
export function addedColumns(question: JobQuestion): string[] {
  const { kind, placeColumns = [] } = question;
  if (kind === 'nearest')
    return ['knn_rank', 'knn_id', 'knn_distance', ...placeColumns.map(({ heading }) => `place_${heading}`), 'knn_note'];
  if (kind === 'estimate') return ['knn_value', 'knn_distance', 'knn_note'];
  return [
    'knn_label',
    'knn_confidence',
    ...('ties' in question && question.ties ? ['knn_tie'] : []),
    'knn_distance',
    'knn_note',
  ];
}

/** By name, the added columns that are not text, even where every cell is empty or whole. */
export const ADDED_TYPES: Record<string, ColumnType | undefined> = {
  knn_rank: 'integer',
  knn_distance: 'number',
  knn_value: 'number',
  knn_confidence: 'number',
  knn_tie: 'boolean',
};

/** Writes the added cells of one output row. Only a join has more than one `rank`. */
export type Filler = (answers: JobAnswers, query: number, rank: number) => void;

/** A join needs the `table` that was asked. */
export function fillerFor(
  question: JobQuestion,
  output: CellWriter,
  round: (distance: number) => number,
  table?: Table,
): Filler {
  if (question.kind === 'classify') {
    const doubt = `confidence below ${question.minConfidence}`;
    return ({ votes, labels, nearest }, query) => {
      const { winners, confidences, ties } = votes as Votes;
      const hasLabel = winners[query] !== NO_LABEL;
      output.nextCell(hasLabel ? labels[winners[query]] : null);
      output.nextNumber(confidences[query]);
      if (question.ties) output.nextCell(ties[query] === 1);
      output.nextNumber(round(nearest[query]));
      output.nextCell(hasLabel ? null : doubt);
    };
  }
  if (question.kind === 'estimate') {
    return ({ means, nearest }, query) => {
      output.nextNumber((means as Means).values[query]);
      output.nextNumber(round(nearest[query]));
      output.nextCell(null);
    };
  }
  const { ids } = table as Table;
  const readPlace = placeReader(table as Table, question.placeColumns ?? []);
  const cells: Cell[] = [];
  const writeId = output.cellsByKey((row) => [ids.at(row)]);
  const writePlace = output.cellsByKey((row) => {
    readPlace(row, cells, 0);
    return cells;
  });
  return ({ neighbors }, query, rank) => {
    const { starts, rows, distances } = neighbors as Neighbors;
    output.nextNumber(rank + 1);
    writeId(rows[starts[query] + rank]);
    output.nextNumber(round(distances[starts[query] + rank]));
    writePlace(rows[starts[query] + rank]);
    output.nextCell(null);
  };
}
