// The form that sets the question.
import { WEIGHTINGS, type Weighting } from '../learn/weights.ts';
import { formatCount } from '../report/words.ts';
import type { Description } from './answers.ts';
import { byId } from './dom.ts';
import type { Gesture } from './history.ts';
import { readPlace } from './place-text.ts';
import { newReport } from './status.ts';
import { MOST_NEIGHBORS, placeAt, type View } from './view.ts';

const TYPING_PAUSE_MS = 450;
const WEIGHT_NAMES: Record<Weighting, string> = {
  uniform: 'One vote each',
  distance: 'Nearer counts more',
  'inverse-square': 'Nearer counts far more',
};
/** The answer is not to the question in the form while one of these is refused. The service judges the filter. */
const REPORTS = { place: newReport(), k: newReport(), range: newReport(), filter: undefined };
const input = byId<HTMLInputElement>;
const select = byId<HTMLSelectElement>;

/** Shows a message beside a field, or with an empty one takes it away. */
export function complain(field: keyof typeof REPORTS, message: string): void {
  byId(`${field}-error`).textContent = message;
  byId(field).ariaInvalid = String(message !== '');
  REPORTS[field]?.(message ? { state: 'failed', error: message } : undefined);
}

export function bindControls(
  change: (part: Partial<View>, gesture?: Gesture) => void,
  open: (collection: string) => void,
  reveal: () => void,
): void {
  byId('controls').onsubmit = (event) => event.preventDefault();
  select('collection').onchange = () => open(select('collection').value);
  select('label').onchange = () => change({ label: select('label').value });
  select('weights').append(...WEIGHTINGS.map((name) => new Option(WEIGHT_NAMES[name], name)));
  select('weights').onchange = () => change({ weights: select('weights').value as Weighting });
  input('regions').onchange = () => change({ regions: input('regions').checked });
  input('place').onchange = () => {
    const place = readPlace(input('place').value);
    if (!place) {
      return complain(
        'place',
        'Give the marker a latitude (-90 to 90), then a longitude (-180 to 180), such as 48.85, 2.35.',
      );
    }
    change(placeAt(place.lon, place.lat));
    reveal();
  };
  const [k, slider, range, filter] = ['k', 'k-slider', 'range', 'filter'].map(input);
  k.oninput = () => {
    complain('k', k.validity.valid ? '' : `Give k as a whole number from 1 to ${formatCount(MOST_NEIGHBORS)}.`);
    if (!k.validity.valid) return;
    slider.value = k.value;
    change({ k: k.valueAsNumber }, 'k');
  };
  slider.oninput = () => {
    k.value = slider.value;
    k.dispatchEvent(new Event('input'));
  };
  range.oninput = () => {
    complain('range', range.validity.valid ? '' : 'Give the range as a number of kilometres, 0 or more.');
    // 1.001 × 1000 is 1000.9999999999999.
    const metres = Number((range.valueAsNumber * 1000).toPrecision(15));
    if (range.validity.valid) change({ maxDistance: Number.isFinite(metres) ? metres : undefined }, 'range');
  };
  let pause: ReturnType<typeof setTimeout>;
  const applyAfter = (wait: number) => {
    clearTimeout(pause);
    pause = setTimeout(() => change({ filter: filter.value.trim() }, 'filter'), wait);
  };
  filter.oninput = () => applyAfter(TYPING_PAUSE_MS);
  filter.onkeydown = ({ key }) => {
    if (key === 'Enter') applyAfter(0);
  };
  byId('copy').onclick = async () => {
    getSelection()?.selectAllChildren(byId('curl'));
    // There is no clipboard on a plain-HTTP host, where the selection has to do.
    const isCopied = await navigator.clipboard?.writeText(byId('curl').textContent).then(
      () => true,
      () => false,
    );
    byId('copy').textContent = isCopied ? 'Copied' : 'Selected: copy it';
    setTimeout(() => byId('copy').replaceChildren('Copy'), 2000);
  };
}

/** Options that stay are kept, so that a list that is open stays open. */
function offer(id: string, choices: [value: string, text: string][], chosen: string): void {
  const list = select(id);
  const isSame = list.length === choices.length && choices.every(([value], at) => list.options[at].value === value);
  if (!isSame) list.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  if (list.value !== chosen) list.value = chosen;
}

export function showChoices(collections: Description[], view: View): void {
  const current = collections.find(({ id }) => id === view.collection);
  const properties = current?.properties.filter(({ type }) => type !== 'array' && type !== 'object') ?? [];
  const labels = new Set([current?.label ?? '', view.label, ...properties.map(({ name }) => name)]);
  offer(
    'collection',
    collections.map(({ id }) => [id, id]),
    view.collection,
  );
  offer(
    'label',
    Array.from(labels, (name) => [name, name || 'None']),
    view.label,
  );
  const numeric = properties.find(({ name, type }) => type === 'number' && name !== 'id' && /^[a-z_]\w*$/i.test(name));
  input('filter').placeholder = numeric ? `For example: ${numeric.name} > 50000` : "property = 'value'";
  byId('controls').hidden = collections.length === 0;
  byId('remove').hidden = !current?.writable;
  const isMapped = current !== undefined && current.dimensions === undefined;
  for (const id of ['label', 'place', 'k', 'k-slider', 'weights', 'range', 'filter']) input(id).disabled = !isMapped;
  byId('shading').hidden = !isMapped || !view.label;
}

export function showPlace({ lat, lon }: View): void {
  input('place').value = `${lat}, ${lon}`;
  complain('place', '');
}

/** With `before`, only the fields that differ from it are touched. */
export function fillControls(view: View, before?: View): void {
  const { k, weights, maxDistance, filter, regions } = view;
  select('weights').value = weights;
  input('regions').checked = regions;
  input('k-slider').value = String(k);
  const fields = [
    ['k', 'k', String(k)],
    ['range', 'maxDistance', maxDistance === undefined ? '' : String(maxDistance / 1000)],
    ['filter', 'filter', filter],
  ] as const;
  for (const [field, name, text] of fields) {
    if (before && before[name] === view[name]) continue;
    input(field).value = text;
    complain(field, '');
  }
  if (!before) complain('place', '');
}
