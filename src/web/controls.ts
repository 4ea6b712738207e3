// The form that sets the question.
import { formatCount } from '../report/words.ts';
import type { Description } from './answers.ts';
import { byId } from './dom.ts';
import { MOST_NEIGHBORS, placeAt, type View } from './view.ts';

const TYPING_PAUSE_MS = 450;
const PLACE = /^\s*([-+]?[\d.]+)[\s,]+([-+]?[\d.]+)\s*$/;
const input = byId<HTMLInputElement>;
const select = byId<HTMLSelectElement>;

/** Shows a message beside a field, or with an empty one takes it away. */
export function complain(field: 'place' | 'k' | 'range' | 'filter', message: string): void {
  byId(`${field}-error`).textContent = message;
  byId(field).ariaInvalid = String(message !== '');
}

export function bindControls(
  change: (part: Partial<View>) => void,
  open: (collection: string) => void,
  reveal: () => void,
): void {
  byId('controls').onsubmit = (event) => event.preventDefault();
  select('collection').onchange = () => open(select('collection').value);
  select('label').onchange = () => change({ label: select('label').value });
  select('weights').onchange = () => change({ weights: select('weights').value as View['weights'] });
  input('regions').onchange = () => change({ regions: input('regions').checked });
  input('place').onchange = () => {
    const [, lat, lon] = (PLACE.exec(input('place').value) ?? []).map(Number);
    if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 180)) {
      return complain('place', 'Give a latitude (-90 to 90), then a longitude (-180 to 180), such as 48.85, 2.35.');
    }
    change(placeAt(lon, lat));
    reveal();
  };
  const [k, slider, range, filter] = ['k', 'k-slider', 'range', 'filter'].map(input);
  k.oninput = () => {
    complain('k', k.validity.valid ? '' : `Give a whole number from 1 to ${formatCount(MOST_NEIGHBORS)}.`);
    if (!k.validity.valid) return;
    slider.value = k.value;
    change({ k: k.valueAsNumber });
  };
  slider.oninput = () => {
    k.value = slider.value;
    k.dispatchEvent(new Event('input'));
  };
  range.oninput = () => {
    complain('range', range.validity.valid ? '' : 'Give a number of kilometres, 0 or more.');
    // 1.001 × 1000 is 1000.9999999999999.
    const metres = Number((range.valueAsNumber * 1000).toPrecision(15));
    if (range.validity.valid) change({ maxDistance: Number.isFinite(metres) ? metres : undefined });
  };
  let pause: ReturnType<typeof setTimeout>;
  const applyAfter = (wait: number) => {
    clearTimeout(pause);
    pause = setTimeout(() => change({ filter: filter.value.trim() }), wait);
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
  const isMapped = current !== undefined && current.dimensions === undefined;
  for (const id of ['label', 'place', 'k', 'k-slider', 'weights', 'range', 'filter']) input(id).disabled = !isMapped;
  byId('shading').hidden = !isMapped || !view.label;
}

export function showPlace({ lat, lon }: View): void {
  input('place').value = `${lat}, ${lon}`;
  complain('place', '');
}

export function fillControls({ k, weights, maxDistance, filter, regions }: View): void {
  input('k').value = input('k-slider').value = String(k);
  select('weights').value = weights;
  input('range').value = maxDistance === undefined ? '' : String(maxDistance / 1000);
  input('filter').value = filter;
  input('regions').checked = regions;
  for (const field of ['k', 'range', 'filter'] as const) complain(field, '');
}
