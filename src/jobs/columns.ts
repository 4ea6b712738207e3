// The columns that each kind of question adds to a query's row. answers.ts fills them, in the same order.
import type { TableReader } from '../io/read/reader.ts';
import { freeSuffix, type OutputSpec } from '../io/write/format.ts';
import { statisticsOf } from '../query/summaries.ts';
import type { ColumnType } from '../table/cell.ts';
import type { NumberStyle } from '../table/numbers.ts';
import { checkColumnCount, type JobQuestion } from './question.ts';

interface Added {
  name: string;
  type?: ColumnType;
  style?: NumberStyle;
  /** Set for a column of the place. */
  isCopied?: boolean;
}

type Input = Pick<TableReader, 'types' | 'columns' | 'headings' | 'idColumn' | 'geometryColumn'>;

const number = (name: string): Added => ({ name, type: 'number' });

/** Those of one answer, with no prefix. */
function answerColumns(question: JobQuestion): Added[] {
  const distance = number('distance');
  switch (question.kind) {
    case 'nearest': {
      const { self, idHeading = 'id', placeColumns = [] } = question;
      return [
        ...(self ? [{ name: `query_${idHeading}` }] : []),
        { name: 'rank', type: 'integer' },
        { name: idHeading },
        distance,
        ...placeColumns.map(({ heading, type, style }) => ({ name: heading, type, style, isCopied: true })),
      ];
    }
    case 'classify':
      return [
        { name: 'label' },
        number('confidence'),
        ...(question.uncertainty ? [number('probability')] : []),
        ...(question.ties ? [{ name: 'tie', type: 'boolean' } as const] : []),
        distance,
        ...(question.shareLabels ?? []).map((label) => number(`share_${label}`)),
      ];
    case 'estimate':
      return [number('value'), ...(question.uncertainty ? [number('low'), number('high')] : []), distance];
    case 'summarize':
      return [
        { name: 'count', type: 'integer' },
        distance,
        ...statisticsOf(question).map(({ statistic, property }) => number(`${statistic}_${property}`)),
      ];
  }
}

/** Gives `_2`, `_3`, … to a name that is taken. A place's column gives way to one of ours. */
function makeDistinct(columns: Added[]): void {
  const taken = new Set(columns.map(({ name }) => name));
  if (taken.size === columns.length) return;
  const seen = new Set<string>();
  for (const column of columns.toSorted((a, b) => +Boolean(a.isCopied) - +Boolean(b.isCopied))) {
    if (seen.has(column.name)) column.name += freeSuffix([column.name], taken);
    seen.add(column.name);
    taken.add(column.name);
  }
}

/** The last is the note. */
export function addedColumns(question: JobQuestion): Added[] {
  const { prefix, kind } = question;
  const answer = answerColumns(question);
  const groups = kind === 'nearest' ? undefined : question.groups;
  checkColumnCount(answer.length * (groups?.length ?? 1));
  const all = groups?.flatMap((value) => answer.map((one) => ({ ...one, name: `${one.name}_${value}` }))) ?? answer;
  const columns = [...all, { name: 'note' }].map((column: Added) => ({
    ...column,
    name: (prefix ?? (column.isCopied ? 'place_' : 'knn_')) + column.name,
  }));
  makeDistinct(columns);
  return columns;
}

/** The input's columns and the added ones. Those take a suffix if the input has their names, as an earlier output has. */
export function outputSpec(
  question: JobQuestion,
  { columns, headings, idColumn, geometryColumn, types }: Input,
  inputStyles: OutputSpec['numberStyles'] = [],
): Omit<OutputSpec, 'format'> & { suffix: string } {
  const added = addedColumns(question);
  const names = added.map(({ name }) => name);
  const suffix = freeSuffix(names, new Set(columns));
  return {
    numberStyles: [...columns.map((_, at) => inputStyles[at]), ...added.map(({ style }) => style)],
    types: [...columns.map((_, at) => types?.[at]), ...added.map(({ type }) => type)],
    columns: [...columns, ...names.map((name) => name + suffix)],
    headings,
    idColumn,
    geometryColumn,
    suffix,
  };
}
