// The controls for how a file is read. Each shows what the user gave or, failing that, what the server took.
import { element } from '../dom.ts';
import { button, type Choice, field, offer, pairs, select } from './parts.ts';
import type { Choices } from './service.ts';

const WORDS = {
  sheet: 'Sheet or layer',
  latColumn: 'Latitude column',
  lonColumn: 'Longitude column',
  pointColumn: 'Point or shape column',
  axisOrder: 'Order in that column',
  crs: 'Coordinate system',
  header: 'First row',
  encoding: 'Encoding',
  delimiter: 'Delimiter',
};
type Name = keyof typeof WORDS;

const NAMES = Object.keys(WORDS) as Name[];
const COORDINATES: Name[] = ['latColumn', 'lonColumn', 'pointColumn', 'axisOrder'];
/** These decide what the columns are called. */
const PARSING: Name[] = ['header', 'encoding', 'delimiter'];
const AUTOMATIC: Choice = ['', 'Automatic'];
const TYPING_PAUSE_MS = 600;

const text = (placeholder = 'Automatic') => element('input', { placeholder, spellcheck: false, autocapitalize: 'off' });

export class Reading {
  readonly node: HTMLElement;
  private given: Partial<Record<Name, string>> = {};
  private choices: Choices = {};
  private refused?: string;
  private readonly controls = {
    sheet: select(AUTOMATIC),
    latColumn: select(AUTOMATIC),
    lonColumn: select(AUTOMATIC),
    pointColumn: select(AUTOMATIC),
    axisOrder: select(AUTOMATIC, ['lat,lon', 'Latitude first'], ['lon,lat', 'Longitude first']),
    crs: text('An EPSG code'),
    header: select(AUTOMATIC, ['true', 'Names the columns'], ['false', 'Is data']),
    encoding: text(),
    delimiter: text(),
  };
  private readonly fields = Object.fromEntries(NAMES.map((name) => [name, field(WORDS[name], this.controls[name])]));
  private readonly swap = button('Swap', () => this.nameCoordinates(this.choices.swapped));
  private readonly more = element('details', {}, element('summary', {}, 'More on how to read it'));

  /** `changed` is told how long to wait for further typing, and whether the columns may now be others. */
  constructor(private readonly changed: (wait: number, hasNewColumns: boolean) => void) {
    const { sheet, latColumn, lonColumn, pointColumn, axisOrder, crs } = this.fields;
    this.swap.ariaLabel = 'Swap latitude and longitude';
    this.more.append(pairs(...PARSING.map((name) => this.fields[name])));
    const axes = element('div', { className: 'axes' }, latColumn, this.swap, lonColumn);
    this.node = element('div', { className: 'stack' }, sheet, axes, pairs(pointColumn, crs, axisOrder), this.more);
    for (const name of NAMES) {
      const control = this.controls[name];
      control.oninput = () =>
        COORDINATES.includes(name) ? this.nameCoordinates(this.coordinatesWith(name, control.value)) : this.take(name);
    }
    this.render();
  }

  /** With `optionNames`, the server's messages name these controls, and offer nothing that the page lacks. */
  get parameters(): Record<string, string> {
    const words = new URLSearchParams(WORDS);
    for (const name of ['axisOrder', 'header'] as const) {
      for (const { value, text } of this.controls[name].options) if (value) words.set(`${name}.${value}`, text);
    }
    const given = Object.entries(this.given).filter(([, value]) => value);
    return { ...Object.fromEntries(given), optionNames: String(words) };
  }

  /** `option` is the one that a refusal names. Its control is brought into view. */
  show(choices: Choices, option?: string): void {
    const { columns, sheets } = this.choices;
    // A file that can't be opened in one way still has the lists that another way showed.
    this.choices = { ...choices, columns: choices.columns ?? columns, sheets: choices.sheets ?? sheets };
    this.refused = option;
    if (PARSING.includes(option as Name)) this.more.open = true;
    this.render();
  }

  /** Where a refusal doubts columns that were only guessed, naming them settles it. */
  confirmation(option: string | undefined): HTMLElement[] {
    const isGuessed = this.choices.swapped && !COORDINATES.some((name) => this.given[name]);
    if (!isGuessed || !COORDINATES.includes(option as Name)) return [];
    const { swapped, taken } = this.choices;
    return [
      button('Swap them', () => this.nameCoordinates(swapped)),
      button('Keep them as they are', () => this.nameCoordinates(taken)),
    ];
  }

  private take(name: Name): void {
    const control = this.controls[name];
    const { value } = control;
    if (name === 'sheet') {
      this.given = {};
      for (const other of ['crs', ...PARSING] as const) this.controls[other].value = '';
    }
    if (name !== 'crs') {
      for (const coordinate of COORDINATES) delete this.given[coordinate];
      this.choices = { sheets: this.choices.sheets };
    }
    this.given[name] = name === 'delimiter' ? value : value.trim();
    this.render();
    this.changed(control instanceof HTMLInputElement ? TYPING_PAUSE_MS : 0, name !== 'crs');
  }

  private coordinatesWith(name: Name, value: string): Choices['taken'] {
    if (value === '' && name !== 'axisOrder') return {};
    if (name === 'pointColumn') return { pointColumn: value, axisOrder: this.given.axisOrder ?? '' };
    if (name === 'axisOrder') return { pointColumn: this.shown('pointColumn'), axisOrder: value };
    const other = name === 'latColumn' ? 'lonColumn' : 'latColumn';
    // Taking the other's column swaps the two.
    return { [name]: value, [other]: this.shown(this.shown(other) === value ? name : other) };
  }

  private nameCoordinates(named: Choices['taken'] = {}): void {
    for (const name of COORDINATES) this.given[name] = named[name];
    const { taken, swapped } = this.choices;
    // Swapping again before the server has answered swaps back.
    if (named === swapped) this.choices = { ...this.choices, taken: swapped, swapped: taken };
    else this.choices = { ...this.choices, taken: { sheet: this.shown('sheet') }, swapped: undefined };
    this.render();
    this.changed(0, false);
  }

  private shown(name: Name): string {
    return this.given[name] || this.choices.taken?.[name] || '';
  }

  private render(): void {
    const { controls, fields } = this;
    const { columns = [], sheets = [], swapped } = this.choices;
    const listed = (names: string[]) => names.map((name): Choice => [name]);
    offer(controls.sheet, [AUTOMATIC, ...listed(sheets)], this.shown('sheet'));
    for (const name of ['latColumn', 'lonColumn', 'pointColumn'] as const) {
      offer(controls[name], [['', '—'], ...listed(columns)], this.shown(name));
    }
    controls.axisOrder.value = this.shown('axisOrder');
    fields.sheet.hidden = sheets.length === 0 && !this.given.sheet;
    // A geometry has only one order. Pairs whose order is unknown are refused, and their column is what the refusal names.
    fields.axisOrder.hidden = !this.shown('axisOrder') && this.refused !== 'pointColumn';
    this.swap.disabled = swapped === undefined;
  }
}
