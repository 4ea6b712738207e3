import { InputError, optionError, show } from '../../core/errors.ts';
import { msg, option } from '../../core/message.ts';
import { listNames } from '../../core/names.ts';
import type { Input } from './input.ts';

export interface Layer {
  name: string;
  /** Such a layer is not read unless it is asked for or is the only kind. */
  isMinor?: boolean;
}

/** The layer that `sheet` names or numbers. Without it, the first, with a note that names the others. */
export function chooseLayer<T extends Layer>(input: Input, layers: T[], wanted?: string): T {
  if (layers.length === 0) throw new InputError(`${input.name} has no features. Check that it is the right file.`);
  const list = (some: T[]) => listNames(some.map(({ name }) => ({ name: (input.member?.sheetPrefix ?? '') + name })));
  if (wanted !== undefined) {
    const layer =
      layers.find(({ name }) => name === wanted) ??
      layers.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()) ??
      layers[Number(wanted) - 1];
    input.offerSheets(layers, layer);
    if (layer) return layer;
    const message = msg`${input.name} has no layer ${show(wanted)}. Give ${option('sheet')} one of ${list(layers)}.`;
    throw optionError(message, 'sheet', wanted);
  }
  const layer = layers.find(({ isMinor }) => !isMinor) ?? layers[0];
  input.offerSheets(layers, layer);
  const others = layers.filter((other) => other !== layer);
  if (others.length > 0) {
    input.note(msg`Read the layer ${list([layer])} of ${input.name}. Use ${option('sheet')} for ${list(others)}.`);
  }
  return layer;
}
