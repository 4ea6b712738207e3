// The choices that settle a file which the server could not read by itself.
import type { Query } from './api.ts';
import { element } from './dom.ts';

/** Each choice is a value and its text. */
export function select(choices: string[][]): HTMLSelectElement {
  return element('select', {}, ...choices.map(([value, text = value]) => new Option(text, value)));
}

export const field = (name: string, control: HTMLElement) => element('label', {}, name, control);

export function readingChoices() {
  const found = ['', 'Automatic'];
  const text = (placeholder: string) => element('input', { placeholder, spellcheck: false });
  const controls = {
    latColumn: select([]),
    lonColumn: select([]),
    pointColumn: select([]),
    axisOrder: select([found, ['lat,lon', 'Latitude first'], ['lon,lat', 'Longitude first']]),
    header: select([found, ['true', 'Names the columns'], ['false', 'Is data']]),
    sheet: text('Automatic'),
    encoding: text('Such as windows-1252'),
    delimiter: text('Automatic'),
  };
  const { latColumn, lonColumn, pointColumn } = controls;
  pointColumn.onchange = () => {
    latColumn.value = lonColumn.value = '';
  };
  latColumn.onchange = lonColumn.onchange = () => {
    pointColumn.value = '';
  };
  const columns = element(
    'div',
    { className: 'pairs', hidden: true },
    field('Latitude column', latColumn),
    field('Longitude column', lonColumn),
    field('Or one column of points', pointColumn),
    field('Order in that column', controls.axisOrder),
  );
  const others = element(
    'div',
    { className: 'pairs' },
    field('First row', controls.header),
    field('Sheet', controls.sheet),
    field('Encoding', controls.encoding),
    field('Delimiter', controls.delimiter),
  );
  return {
    nodes: [columns, element('details', {}, element('summary', {}, 'How to read it'), others)],
    values: (): Query => Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value])),
    /** Keeps what was chosen, if the file still has it. */
    offer(names: string[]): void {
      for (const control of [latColumn, lonColumn, pointColumn]) {
        const chosen = control.value;
        control.replaceChildren(...select([found, ...names.map((name) => [name])]).options);
        control.value = names.includes(chosen) ? chosen : '';
      }
      columns.hidden = false;
      latColumn.focus();
    },
  };
}
