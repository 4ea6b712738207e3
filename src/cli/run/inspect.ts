import { formatCount } from '../../core/counts.ts';
import type { Dataset } from '../../io/dataset.ts';
import { readDataset } from '../../io/load.ts';
import type { ReadOptions } from '../../io/options.ts';
import { type ColumnProfile, MOST_DISTINCT, profileOf } from '../../io/profile.ts';
import { FLAG_WORDING } from '../flags.ts';
import { loadPlaces } from '../places.ts';

const LONGEST_EXAMPLE = 24;

/** A file's text must not move the cursor or recolor the terminal. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

function align(rows: string[][]): string {
  const widths = rows[0].map((_, column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  const line = (row: string[]) => row.map((cell, column) => printable(cell).padEnd(widths[column])).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

function columnRow({ number, name, type, role, isLabel, empty, distinct, commonest }: ColumnProfile): string[] {
  const examples = commonest.map(({ value }) =>
    value.length > LONGEST_EXAMPLE ? `${value.slice(0, LONGEST_EXAMPLE)}…` : value,
  );
  const variety = formatCount(distinct) + (distinct === MOST_DISTINCT ? '+' : '');
  return [
    String(number),
    name,
    type,
    role ?? (isLabel ? 'label' : ''),
    formatCount(empty),
    variety,
    examples.join(' | '),
  ];
}

function report(dataset: Dataset): string {
  const profile = profileOf(dataset);
  const { delimiter, skippedRows, repeatedIds } = profile;
  const format = [
    profile.format,
    profile.gzipped && 'gzipped',
    profile.encoding,
    delimiter && `separated by ${JSON.stringify(delimiter)}`,
    !profile.header && 'no header',
  ];
  const facts = [
    ['File', profile.file],
    ['Format', format.filter(Boolean).join(', ')],
    ...profile.notes.map((note) => ['Note', note]),
    ['Taken', profile.coordinates],
    ['Points', formatCount(profile.points)],
  ];
  if (profile.shapes > 0) facts.push(['Shapes', formatCount(profile.shapes)]);
  if ('bounds' in profile) {
    const [west, south, east, north] = profile.bounds.map((degrees) => Number(degrees.toFixed(6)));
    facts.push(['Bounds', `latitude ${south} to ${north}, longitude ${west} to ${east}`]);
  }
  if ('drowningFeature' in profile && profile.drowningFeature) facts.push(['Scale', profile.drowningFeature.hint]);
  facts.push(
    ['Skipped', formatCount(profile.skipped)],
    ...skippedRows.map(({ line, cause }) => ['', `${dataset.file.unit} ${line}: ${cause}`]),
    ['Ids', (profile.id ?? 'row numbers') + (repeatedIds > 0 ? ` (repeated in ${formatCount(repeatedIds)} rows)` : '')],
    ['Labels', profile.labels.join(', ') || 'no column repeats its values enough'],
  );
  const heading = ['#', 'Column', 'Type', 'Use', 'Empty', 'Distinct', 'Commonest'];
  return `${align(facts)}\n\n${align([heading, ...profile.columns.map(columnRow)])}`;
}

export async function inspect(path: string, options: ReadOptions & { format: 'text' | 'json' }): Promise<void> {
  if (options.format === 'text') console.log(report(await readDataset(path, { ...options, wording: FLAG_WORDING })));
  else console.log(JSON.stringify(profileOf(await loadPlaces(path, options)), null, 2));
}
