// What the dialogs for files are built from.

import { element } from '../dom.ts';
import type { View } from '../view.ts';

/** What the dialogs need of the page. */
export interface FilesHost {
  /** The question that the map is asking. */
  current(): View;
  show(collection: string): void;
  /** Says on the page what was done. */
  tell(news: string): void;
}

/** Each choice is a value and its text. */
export type Choice = [value: string, text?: string];

export function offer(list: HTMLSelectElement, choices: Choice[], chosen = choices[0][0]): HTMLSelectElement {
  const isSame = list.length === choices.length && choices.every(([value], at) => list.options[at].value === value);
  // Options that stay are kept, so that a list that is open stays open.
  if (!isSame) list.replaceChildren(...choices.map(([value, text = value]) => new Option(text, value)));
  list.value = choices.some(([value]) => value === chosen) ? chosen : '';
  return list;
}

export const select = (...choices: Choice[]) => offer(element('select'), choices);
export const field = (name: string, control: HTMLElement) => element('label', {}, name, control);
export const pairs = (...fields: HTMLElement[]) => element('div', { className: 'pairs' }, ...fields);
export const button = (text: string, onclick: (event: MouseEvent) => void, className = '') =>
  element('button', { type: 'button', className, onclick }, text);

export function checkbox(...words: (Node | string)[]) {
  const input = element('input', { type: 'checkbox' });
  return { input, node: element('label', { className: 'check' }, input, ...words) };
}

/** The second click of a double click was aimed at whatever stood there before, so it confirms nothing. */
export const isDoubleClick = ({ detail }: MouseEvent) => detail > 1;

export function showModal(dialog: HTMLDialogElement, title: HTMLElement): void {
  title.id = `${dialog.className}-title`;
  dialog.setAttribute('aria-labelledby', title.id);
  document.body.append(dialog);
  dialog.showModal();
}
