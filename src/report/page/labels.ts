import type { LabelScore } from '../confusion.ts';
import { FEWEST_TO_JUDGE } from '../measure.ts';
import { formatCount, formatPercent, wordsOf } from '../words.ts';
import { button, controls, element } from './dom.ts';

const COLUMNS = { label: 'Label', rows: 'Rows', precision: 'Precision', recall: 'Recall', f1: 'F1' };
const FIRST_ROWS = 30;

function shareCell(share: number | null) {
  const bar = element('span', { className: 'bar' });
  bar.style.setProperty('--share', `${100 * (share ?? 0)}%`);
  return element('td', {}, formatPercent(share), bar);
}

const rowOf = ({ label, rows, precision, recall, f1 }: LabelScore) =>
  element(
    'tr',
    {},
    element('td', {}, ...wordsOf(label).flatMap((word) => [word, element('wbr')])),
    element('td', {}, formatCount(rows) + (rows < FEWEST_TO_JUDGE ? '*' : '')),
    ...[precision, recall, f1].map(shareCell),
  );

export function drawLabels(labels: LabelScore[]): Node[] {
  let order: { key: keyof LabelScore; sign: number } = { key: 'rows', sign: -1 };
  let limit = FIRST_ROWS;
  const body = element('tbody');
  const status = element('output');
  const search = element('input', {
    type: 'search',
    placeholder: 'Find a label',
    ariaLabel: 'Find a label',
    oninput: update,
  });
  const more = button('Show all', () => {
    limit = Infinity;
    update();
  });
  const heads = (Object.keys(COLUMNS) as (keyof LabelScore)[]).map((key) => {
    const sort = () => {
      order = { key, sign: order.key === key ? -order.sign : 1 };
      update();
    };
    return { key, cell: element('th', {}, button(COLUMNS[key], sort)) };
  });

  function update() {
    const { key, sign } = order;
    const wanted = search.value.toLowerCase();
    const found = labels
      .filter(({ label }) => label.toLowerCase().includes(wanted))
      .sort(
        (a, b) =>
          sign *
          (key === 'label' ? a.label.localeCompare(b.label, 'en', { numeric: true }) : (a[key] ?? -1) - (b[key] ?? -1)),
      );
    body.replaceChildren(...found.slice(0, limit).map(rowOf));
    for (const head of heads) head.cell.ariaSort = head.key !== key ? null : sign > 0 ? 'ascending' : 'descending';
    more.hidden = found.length <= limit;
    status.value = more.hidden ? '' : `${limit} of ${formatCount(found.length)} labels`;
  }
  update();

  const head = element('thead', {}, element('tr', {}, ...heads.map(({ cell }) => cell)));
  const table = element('table', {}, head, body);
  return labels.length > FIRST_ROWS ? [controls(search), table, controls(status, more)] : [table];
}
