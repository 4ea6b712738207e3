// The rows of totals and averages that end a spreadsheet. Their numbers may well pass for a point.
import { type PlaceColumns, wrapLongitude } from '../geo/places.ts';
import { show } from '../search/errors.ts';
import type { FlatVectors } from '../vector/vectors.ts';
import { isMissing, numberOf, tidy } from './cells.ts';
import type { Cell } from './table.ts';

export const MOST_FOOTER_ROWS = 5;
const FEWEST_ROWS_ABOVE = 2;
const SUMMARY =
  /^(grand |sub-? ?|overall )?(totals?|totale|totaal|sum|summe|suma|gesamt|average|avg\.?|mean|median|moyenne|mittelwert|durchschnitt|promedio|m[eé]dia|合计|合計|平均) ?:?$/i;

type Points = PlaceColumns | FlatVectors;

/** The first cell that is a word, if it is one such as "Total". */
function captionOf(row: Cell[]): { column: number; text: string } | undefined {
  const column = row.findIndex(
    (cell) => typeof cell === 'string' && /\p{L}/u.test(cell) && !isMissing(cell) && Number.isNaN(numberOf(cell)),
  );
  const text = column < 0 ? '' : tidy(row[column] as string);
  return SUMMARY.test(text) ? { column, text } : undefined;
}

/** Whether a row holds the sums or the means of the first `count`, to as many decimals as it shows. */
function sumsUp(points: Points, row: number, count: number): boolean {
  const axes =
    'lat' in points
      ? [(at: number) => points.lat[at], (at: number) => points.lon[at]]
      : Array.from(
          { length: points.dimensions },
          (_, axis) => (at: number) => points.data[at * points.dimensions + axis],
        );
  return axes.every((valueAt) => {
    let sum = 0;
    for (let at = 0; at < count; at++) sum += valueAt(at);
    const shown = valueAt(row);
    const tolerance = Math.max(1e-9, 0.51 * 10 ** -(String(shown).split('.')[1]?.length ?? 0));
    return [sum, wrapLongitude(sum), sum / count].some((figure) => Math.abs(figure - shown) <= tolerance);
  });
}

/**
 * Why each of the last rows is no point; usually there is none. Total is also a brand of fuel, so the word alone won't
 * do: the row must also sum up those above it, or leave empty a cell that they all fill.
 *
 * @param tail The last of the `size` rows that have a point.
 * @param sample The first rows of the file.
 */
export function footerCauses(tail: Cell[][], sample: Cell[][], points: Points, size: number): string[] {
  let start = tail.length;
  while (start > 0 && captionOf(tail[start - 1])) start--;
  const candidates = tail.slice(start);
  const count = size - candidates.length;
  if (count < FEWEST_ROWS_ABOVE) return [];
  const above = sample.slice(0, count);
  const isEmpty = (cell: Cell) => (cell ?? '') === '';
  const causes: string[] = [];
  for (let at = candidates.length - 1; at >= 0; at--) {
    const row = candidates[at];
    const caption = captionOf(row);
    if (!caption || above.some((other) => other[caption.column] === row[caption.column])) break;
    const hasGap = above[0].some((_, column) => isEmpty(row[column]) && !above.some((other) => isEmpty(other[column])));
    if (!hasGap && !sumsUp(points, count + at, count)) break;
    causes.unshift(`${show(caption.text)} sums up the rows above it`);
  }
  return causes;
}

export function firstPoints(points: Points, count: number): Points {
  if ('lat' in points) return { lat: points.lat.subarray(0, count), lon: points.lon.subarray(0, count) };
  return { data: points.data.subarray(0, count * points.dimensions), dimensions: points.dimensions };
}
