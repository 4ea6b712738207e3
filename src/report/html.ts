/** Text that is already HTML. Anything else that goes into `html` is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | undefined | Part[];

function toText(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(toText).join('');
  if (part === false || part === undefined) return '';
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (strings: TemplateStringsArray, ...parts: Part[]) =>
  new Markup(String.raw({ raw: strings }, ...parts.map(toText)));

/** JSON for a script element, which only a `<` could end. */
export const dataBlock = (id: string, json: string) =>
  html`<script type="application/json" id="${id}">${new Markup(json.replaceAll('<', '\\u003c'))}</script>`;

const MAX_TEXT = 120;

/** Bounds a label or an id, which may be as long as a file's cell. */
export function shorten(value: unknown): string {
  const text = String(value);
  return text.length > MAX_TEXT ? text.slice(0, MAX_TEXT).toWellFormed() + '…' : text;
}
