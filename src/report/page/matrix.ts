// A few labels are drawn whole. Many are drawn as an overview, with a window on it that shows names and counts.
import * as Plot from '@observablehq/plot';
import { type Cell, type Matrix, NO_ANSWER, OTHER, WINDOW_LABELS } from '../confusion.ts';
import { formatCount, formatPercent } from '../words.ts';
import { BLUE, button, chart, controls, element, IS_NARROW, legend, MUTED, ORANGE, WIDTH } from './dom.ts';

const OVERVIEW_SIZE = 300;
/** A phone has room for fewer labels, and for less of each name. */
const WINDOW = IS_NARROW ? 8 : WINDOW_LABELS;
const NAME_WIDTH = IS_NARROW ? 11 : 14;

const compact = new Intl.NumberFormat('en-US', { notation: 'compact' }).format;
const colorOf = ([actual, predicted]: Cell) => (actual === predicted ? BLUE : predicted === NO_ANSWER ? MUTED : ORANGE);
const range = (from: number, length: number) => Array.from({ length }, (_, i) => from + i);

/** The labels at `places` against each other. Their other answers are pooled, so that each row still adds up. */
function drawWindow({ labels, cells }: Matrix, places: number[]) {
  const nameOf = (place: number) => labels[place]?.name ?? (place === OTHER ? '(other labels)' : '(no answer)');
  const inside = new Set([...places, NO_ANSWER]);
  const pooled = new Map<number, number>();
  const shown: Cell[] = [];
  for (const [actual, predicted, rows] of cells) {
    if (!inside.has(actual)) continue;
    if (inside.has(predicted)) shown.push([actual, predicted, rows]);
    else pooled.set(actual, (pooled.get(actual) ?? 0) + rows);
  }
  for (const [actual, rows] of pooled) shown.push([actual, OTHER, rows]);

  const extras = [OTHER, NO_ANSWER].filter((column) => shown.some((cell) => cell[1] === column));
  const columns = [...places, ...extras];
  const room = (some: number[]) => Math.min(NAME_WIDTH * 12, 7.5 * Math.max(...some.map((p) => nameOf(p).length)));
  const isSlanted = room(columns) > 24;
  const marginLeft = room(places) + (IS_NARROW ? 28 : 36);
  const marginTop = isSlanted ? room(columns) * (IS_NARROW ? 1 : 0.75) + 44 : 44;
  const marginRight = isSlanted && !IS_NARROW ? room(columns) * 0.7 : 4;
  const side = Math.min(52, (WIDTH - marginLeft - marginRight) / columns.length);
  const exactBelow = side < 26 ? 1e3 : side < 48 ? 1e4 : 1e5;
  const shareOf = ([actual, , rows]: Cell) => rows / labels[actual].rows;
  const at = { x: (cell: Cell) => cell[1], y: (cell: Cell) => cell[0] };
  const names = { tickFormat: nameOf, tickSize: 0, lineWidth: NAME_WIDTH, textOverflow: 'ellipsis-middle' } as const;
  return chart('The confusion matrix', {
    width: marginLeft + side * columns.length + marginRight,
    height: marginTop + side * places.length + 4,
    marginLeft,
    marginTop,
    marginRight,
    marginBottom: 4,
    x: { domain: columns, padding: 0, round: false },
    y: { domain: places, padding: 0, round: false },
    marks: [
      Plot.axisX({ ...names, anchor: 'top', label: 'Answer', tickRotate: isSlanted ? (IS_NARROW ? -90 : -45) : 0 }),
      Plot.axisY({ ...names, label: 'True label' }),
      Plot.cell(
        places.flatMap((row) => columns.map((column) => [row, column])),
        { ...at, fill: 'var(--panel)', inset: 0.5 },
      ),
      Plot.cell(shown, {
        ...at,
        fill: colorOf,
        // One mistake still shows, and a whole row is light enough to read its count on.
        fillOpacity: (cell: Cell) => 0.14 + 0.52 * Math.sqrt(shareOf(cell)),
        inset: 0.5,
        tip: true,
        title: (cell: Cell) =>
          `truth: ${nameOf(cell[0])}\nanswer: ${nameOf(cell[1])}\nrows: ${formatCount(cell[2])} (${formatPercent(shareOf(cell))})`,
      }),
      Plot.text(shown, {
        ...at,
        text: (cell: Cell) => (cell[2] < exactBelow ? String(cell[2]) : compact(cell[2])),
        fontSize: side < 32 ? 10 : 13,
      }),
    ],
  });
}

/** A label, and those that it is most confused with, in either direction. */
function partnersOf({ cells }: Matrix, place: number): number[] {
  const partners = cells
    .filter(([actual, predicted]) => predicted >= 0 && (actual === place || predicted === place))
    .sort((a, b) => b[2] - a[2])
    .map(([actual, predicted]) => (actual === place ? predicted : actual));
  return [...new Set([place, ...partners])].slice(0, WINDOW);
}

/** Where the window holds the most mistakes. */
function worstStart({ labels, cells }: Matrix): number {
  const mistakes = new Array<number>(labels.length - WINDOW + 1).fill(0);
  for (const [actual, predicted, rows] of cells) {
    if (predicted < 0 || actual === predicted) continue;
    const last = Math.min(actual, predicted, mistakes.length - 1);
    for (let start = Math.max(0, Math.max(actual, predicted) - WINDOW + 1); start <= last; start++) {
      mistakes[start] += rows;
    }
  }
  return mistakes.indexOf(Math.max(...mistakes));
}

function drawOverview({ labels, cells }: Matrix) {
  const canvas = element('canvas', { width: labels.length, height: labels.length, ariaLabel: 'The whole matrix' });
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const style = getComputedStyle(document.body);
  const [right, wrong] = ['--blue', '--orange'].map((name) => style.getPropertyValue(name));
  for (const [actual, predicted, rows] of cells) {
    pen.fillStyle = actual === predicted ? right : wrong;
    pen.globalAlpha = 0.55 + 0.45 * Math.sqrt(rows / labels[actual].rows);
    pen.fillRect(predicted, actual, 1, 1);
  }
  return canvas;
}

export function drawMatrix(matrix: Matrix): Node[] {
  const count = matrix.labels.length;
  const key = legend(['■', BLUE, 'right'], ['■', ORANGE, 'wrong']);
  if (count <= WINDOW) return [key, drawWindow(matrix, range(0, count))];

  const detail = element('div');
  const status = element('output');
  const frame = element('div', { className: 'frame' });
  const canvas = drawOverview(matrix);
  const byName = range(0, count).sort((a, b) => matrix.labels[a].name.localeCompare(matrix.labels[b].name));
  const options = byName.map((place) => new Option(matrix.labels[place].name, String(place)));
  const picker = element('select', { ariaLabel: 'Label' }, new Option('One label and its confusions…', ''), ...options);
  let start = 0;
  const moveTo = (place: number) => {
    start = Math.max(0, Math.min(count - WINDOW, Math.round(place)));
    picker.value = '';
    frame.hidden = false;
    frame.style.inset = `${(100 * start) / count}%`;
    frame.style.width = frame.style.height = `${(100 * WINDOW) / count}%`;
    status.value = `Labels ${start + 1} to ${start + WINDOW} of ${count}`;
    detail.replaceChildren(drawWindow(matrix, range(start, WINDOW)));
  };
  picker.onchange = () => {
    if (picker.value === '') return moveTo(start);
    frame.hidden = true;
    status.value = 'One label and those that it is most confused with';
    detail.replaceChildren(drawWindow(matrix, partnersOf(matrix, Number(picker.value))));
  };
  canvas.onclick = ({ offsetY }) => moveTo((offsetY / OVERVIEW_SIZE) * count - WINDOW / 2);
  canvas.style.width = `${OVERVIEW_SIZE}px`;
  moveTo(worstStart(matrix));

  const steps = controls(
    button('Previous', () => moveTo(start - WINDOW)),
    button('Next', () => moveTo(start + WINDOW)),
    picker,
  );
  const hint = element('p', { className: 'note' }, 'The square is enlarged below. Click the overview to move it.');
  const overview = element('div', { className: 'overview' }, canvas, frame);
  return [element('div', { className: 'pair' }, overview, element('div', {}, key, status, hint, steps)), detail];
}
