// What the server tells of a file.
import { element } from './dom.ts';

export interface FileReport {
  format: string;
  coordinates: string;
  points: number;
  shapes: number;
  skipped: number;
  skippedRows: { line: number; cause: string }[];
  notes: string[];
  columns: { name: string; type: string; role?: string; empty: number; commonest: { value: string }[] }[];
}

export interface AnswerReport {
  rows: number;
  labeled: number;
  skipped: number;
  notes: string[];
}

const MOST_COLUMNS = 200;

export const count = (things: number, noun: string) =>
  `${things.toLocaleString('en')} ${noun}${things === 1 ? '' : 's'}`;

const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const list = (lines: string[]) => element('ul', {}, ...lines.map((line) => element('li', {}, line)));
const row = (tag: 'th' | 'td', cells: string[]) => element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));

export function fileReport({ format, coordinates, notes, columns, skipped, skippedRows }: FileReport): HTMLElement[] {
  const rows = columns.slice(0, MOST_COLUMNS).map(({ name, type, role, empty, commonest }) => {
    const examples = commonest.map(({ value }) => value.slice(0, 40)).join(', ');
    return row('td', [name, role ?? type, empty.toLocaleString('en'), examples]);
  });
  if (columns.length > rows.length) rows.push(row('td', [`and ${columns.length - rows.length} more`]));
  const table = element('table', {}, row('th', ['Column', 'Holds', 'Empty', 'Commonest']), ...rows);
  const parts = [
    list([`Took ${coordinates}.`, ...notes.map(sentence)]),
    element('div', { className: 'columns', tabIndex: 0, role: 'region', ariaLabel: 'Columns' }, table),
  ];
  if (skipped === 0) return parts;
  const unit = format === 'csv' || format === 'ndjson' ? 'Line' : 'Row';
  const lines = skippedRows.map(({ line, cause }) => `${unit} ${line}: ${cause}`);
  if (skipped > lines.length) lines.push(`and ${(skipped - lines.length).toLocaleString('en')} more`);
  return [...parts, element('div', {}, element('b', {}, `Skipped ${count(skipped, 'row')}`), list(lines))];
}

export function answerReport({ rows, labeled, skipped, notes }: AnswerReport): HTMLElement[] {
  const unread = skipped > 0 ? ` The column knn_note says why ${count(skipped, 'row')} could not be used.` : '';
  return [
    element('p', {}, `Labeled ${labeled.toLocaleString('en')} of ${count(rows, 'row')}.${unread}`),
    list(notes.map(sentence)),
  ];
}
