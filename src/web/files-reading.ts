// The choices that settle a file which the server could not read by itself.
import type { Query } from './api.ts';
import { element } from './dom.ts';

/** Each choice is a value and its text. */
export function select(choices: string[][]): HTMLSelectElement {
  return element('select', {}, ...choices.map(([value, text = value]) => new Option(text, value)));
}

export const field = (name: string, control: HTMLElement) => element('label', {}, name, control);

const LABELS = {
  latColumn: 'Latitude column',
  lonColumn: 'Longitude column',
  pointColumn: 'Or one column of points',
  axisOrder: 'Order in that column',
  header: 'First row',
  crs: 'Coordinate system',
  sheet: 'Sheet',
  encoding: 'Encoding',
  delimiter: 'Delimiter',
};

export function readingChoices() {
  const found = ['', 'Automatic'];
  const text = (placeholder: string) => element('input', { placeholder, spellcheck: false });
  const controls = {
    latColumn: select([]),
    lonColumn: select([]),
    pointColumn: select([]),
    axisOrder: select([found, ['lat,lon', 'Latitude first'], ['lon,lat', 'Longitude first']]),
    header: select([found, ['true', 'Names the columns'], ['false', 'Is data']]),
    crs: text('Such as EPSG:27700'),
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
  const fields = (...names: (keyof typeof LABELS)[]) => names.map((name) => field(LABELS[name], controls[name]));
  const columns = element(
    'div',
    { className: 'pairs', hidden: true },
    ...fields('latColumn', 'lonColumn', 'pointColumn', 'axisOrder'),
  );
  const others = element('div', { className: 'pairs' }, ...fields('header', 'crs', 'sheet', 'encoding', 'delimiter'));
  // The server's messages then name these controls, and offer nothing that the page lacks.
  const optionNames = new URLSearchParams(LABELS);
  for (const name of ['axisOrder', 'header'] as const) {
    for (const { value, text } of controls[name].options) if (value) optionNames.set(`${name}.${value}`, text);
  }
  const details = element('details', {}, element('summary', {}, 'How to read it'), others);
  return {
    nodes: [columns, details],
    values: (): Query => ({
      ...Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value])),
      optionNames: String(optionNames),
    }),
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
    /** Shows the control for an option that a refusal names, if it is one of those that are folded away. */
    reveal(option?: string): void {
      const control = Object.entries(controls).find(([name]) => name === option)?.[1];
      if (!control || !others.contains(control)) return;
      details.open = true;
      control.focus();
    },
  };
}
