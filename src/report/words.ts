// What an evaluation scored, and its numbers as people write them.
import { counted } from '../core/counts.ts';
import type { Band, Evaluation, Setting } from '../learn/evaluation/types.ts';
import type { VoteRules } from '../learn/rules.ts';

export { formatCount } from '../core/counts.ts';

export type Unit = 'metres' | 'plain';

export interface Context extends VoteRules {
  /** The name of the column that is predicted. */
  target: string;
  unit: Unit;
  buffer?: number;
  /** The name of the column of groups. */
  group?: string;
}

const NOTHING = '–';

/** Only all is 100.0%, and only none is 0.0%. */
export function formatPercent(share: number | null): string {
  if (share === null) return NOTHING;
  const shown = share === 0 || share === 1 ? share : Math.min(0.999, Math.max(0.001, share));
  return `${(shown * 100).toFixed(1)}%`;
}

/** To so many significant digits, but a whole part is never rounded. */
export function formatNumber(value: number | null, digits = 4): string {
  if (value === null || Number.isNaN(value)) return NOTHING;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-6 || size >= 1e15)) return Number(value.toPrecision(digits)).toExponential();
  const precision = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString('en-US', precision);
}

export function formatDistance(distance: number, unit: Unit): string {
  if (unit === 'plain') return formatNumber(distance, 3);
  return distance < 1000 ? `${formatNumber(distance, 3)} m` : `${formatNumber(distance / 1000, 3)} km`;
}

export function formatBand({ from, to }: Pick<Band, 'from' | 'to'>, unit: Unit): string {
  if (to === 0) return unit === 'metres' ? 'same spot' : 'identical';
  return from === 0
    ? `up to ${formatDistance(to, unit)}`
    : `${formatDistance(from, unit)} to ${formatDistance(to, unit)}`;
}

/** At k = 1 the weighting changes nothing. */
export const formatSetting = ({ k, weights }: Setting) => (k === 1 ? 'k = 1' : `k = ${k} with ${weights} weights`);

/** What was scored, and against what. */
export function describeScheme({ scheme, rows }: Evaluation, { target, unit, buffer = 0, group }: Context): string {
  const near = `nearer than ${formatDistance(buffer, unit)}`;
  const kin = `with the same ${group ?? 'group'}`;
  const how = {
    'leave-one-out': 'each from all the other rows',
    buffer: `each without the rows ${near}`,
    group: `each without the rows ${kin}`,
    'group and buffer': `each without the rows ${kin} or ${near}`,
    test: `all from the test file${buffer > 0 ? `, each without the places ${near}` : ''}`,
  };
  return `Predicted ${target} for ${counted(rows)}, ${how[scheme]}.`;
}

/** How the scores at the queries' distances came about. */
export const describeMatching = ({ queries }: Evaluation, { target }: Context) =>
  `Expected scores for ${target} at your ${counted(queries?.count ?? 0, 'new point')} (the queries), found by predicting known rows from as far away as those lie.`;

/** Cuts `Low_Density` or `LowDensity` where a line may break, since a browser takes each for one word. */
export const wordsOf = (label: string) => label.split(/(?<=[_/])(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/u);
