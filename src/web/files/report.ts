// What the server tells of a file, in words and as a table.
import { counted, formatCount } from '../../core/counts.ts';
import { element } from '../dom.ts';
import type { AnswerReport, FileReport } from './service.ts';

const MOST_COLUMNS = 200;

const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, '.');
const list = (lines: string[]) => element('ul', {}, ...lines.map((line) => element('li', {}, line)));
const row = (tag: 'th' | 'td', cells: string[]) => element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
const folded = (title: string, body: HTMLElement) => element('details', {}, element('summary', {}, title), body);

export const contentsOf = ({ points, shapes }: FileReport) =>
  [points > 0 && counted(points, 'point'), shapes > 0 && counted(shapes, 'shape')].filter(Boolean).join(' and ') ||
  'No places';

function columnTable(columns: FileReport['columns']): HTMLElement {
  const rows = columns.slice(0, MOST_COLUMNS).map(({ name, type, role, empty, commonest }) => {
    const examples = commonest.map(({ value }) => value.slice(0, 40)).join(', ');
    return row('td', [name, role ?? type, formatCount(empty), examples]);
  });
  if (columns.length > rows.length) rows.push(row('td', [`and ${columns.length - rows.length} more`]));
  const table = element('table', {}, row('th', ['Column', 'Holds', 'Empty', 'Commonest']), ...rows);
  return element('div', { className: 'columns', tabIndex: 0, role: 'region', ariaLabel: 'Columns' }, table);
}

export function fileReport({ format, coordinates, notes, columns, skipped, skippedRows }: FileReport): HTMLElement[] {
  const unit = format === 'csv' || format === 'ndjson' ? 'Line' : 'Row';
  const lines = skippedRows.map(({ line, cause }) => `${unit} ${line}: ${cause}`);
  if (skipped > lines.length) lines.push(`and ${formatCount(skipped - lines.length)} more`);
  return [
    list([`Took ${coordinates}.`, ...notes.map(sentence)]),
    ...(skipped > 0 ? [folded(`${counted(skipped)} skipped`, list(lines))] : []),
    folded(counted(columns.length, 'column'), columnTable(columns)),
  ];
}

export function answerReport({ rows, labeled, skipped }: AnswerReport): string {
  const unread = skipped > 0 ? ` The column knn_note says why ${counted(skipped)} could not be used.` : '';
  return `Labeled ${formatCount(labeled)} of ${counted(rows)}.${unread}`;
}

export const answerNotes = ({ notes }: AnswerReport) => list(notes.map(sentence));
