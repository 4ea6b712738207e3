// Streams an XML document as its records, each a small tree. No entity is expanded and nothing is fetched.
import { SaxesParser } from 'saxes';
import { formatCount } from '../../../core/counts.ts';
import { InputError, limitError } from '../../../core/errors.ts';
import { checkMemory } from '../../../core/memory.ts';
import type { Input } from '../input.ts';
import { MOST_SHAPE_CHARS } from '../vertices.ts';

const MOST_DEPTH = 100;
const MOST_HELD_ELEMENTS = 2_000_000;
/** The trees of this much text are let go while they are young, which spares the garbage collector most of its work. */
const STEP_CHARS = 16_384;
/** These often hold HTML that nobody escaped, which is then part of their text. */
const FREE_TEXT = new Set(['description', 'desc', 'cmt', 'value', 'SimpleData']);
const DECLARED_ENCODING = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)/;

export interface XmlElement {
  /** Without its namespace prefix. */
  name: string;
  attributes: Record<string, string>;
  children: XmlElement[];
  /** Kept only where there are no children. */
  text: string;
  parent?: XmlElement;
}

export const childOf = (element: XmlElement | undefined, name: string) =>
  element?.children.find((child) => child.name === name);

export const childrenOf = (element: XmlElement | undefined, name: string) =>
  element?.children.filter((child) => child.name === name) ?? [];

export const textIn = (element: XmlElement | undefined, name: string) => childOf(element, name)?.text.trim() ?? '';

/** The elements without children below this one. */
export const leavesOf = (element: XmlElement): XmlElement[] =>
  element.children.flatMap((child) => (child.children.length > 0 ? leavesOf(child) : [child]));

/** Only an older code page is taken at its word. Writers claim UTF-8 and UTF-16 for anything, and those show in the bytes. */
function declaredEncoding({ head }: Input): string | undefined {
  const name = DECLARED_ENCODING.exec(head.toString('latin1'))?.[1];
  return name === undefined || /^(utf|(us-)?ascii)/i.test(name) ? undefined : name;
}

/** Yields the elements of these names as they close. They leave their parents, which keep their other children. */
export async function* recordsOf(input: Input, names: Set<string>): AsyncGenerator<XmlElement[]> {
  const parser = new SaxesParser({ xmlns: false });
  let skippedLines = 0;
  const where = () => `${input.name}, line ${parser.line + skippedLines}`;
  const tooLarge = (limit: number, unit: string) =>
    limitError(`${where()}: a feature is over the limit of ${formatCount(limit)} ${unit}. Simplify or split it.`);
  let open: XmlElement | undefined;
  let depth = 0;
  let htmlDepth = 0;
  let heldElements = 0;
  /** For each open record, how many elements were held before it. */
  const heldBefore: number[] = [];
  let records: XmlElement[] = [];
  let isAtEnd = false;

  parser.on('doctype', (text) => {
    if (!text.includes('<!ENTITY')) return;
    throw new InputError(`${where()}: it declares XML entities, which are not read. Save it without its DOCTYPE.`);
  });
  parser.on('error', ({ message }) => {
    if (isAtEnd) throw new InputError(`${where()}: it ends too early. Copy or download it again.`);
    const cause = message.replace(/^\d+:\d+: |\.$/g, '').slice(0, 100);
    throw new InputError(`${where()}: it is not valid XML (${cause}). Mend the file or save it again.`);
  });
  parser.on('opentag', (tag) => {
    if (++depth > MOST_DEPTH) throw limitError(`${where()}: it is nested over the limit of ${MOST_DEPTH} levels.`);
    if (open && FREE_TEXT.has(open.name)) {
      const attributes = Object.entries(tag.attributes).map(
        ([key, text]) => ` ${key}="${text.replaceAll('"', '&quot;')}"`,
      );
      open.text += `<${tag.name}${attributes.join('')}${tag.isSelfClosing ? '/' : ''}>`;
      htmlDepth++;
      return;
    }
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    const element = { name, attributes: tag.attributes, children: [], text: '', parent: open };
    if (open) open.text = '';
    if (names.has(name)) heldBefore.push(heldElements);
    else open?.children.push(element);
    if (++heldElements > MOST_HELD_ELEMENTS) throw tooLarge(MOST_HELD_ELEMENTS, 'elements');
    open = element;
  });
  parser.on('closetag', (tag) => {
    depth--;
    if (open && htmlDepth > 0) {
      if (!tag.isSelfClosing) open.text += `</${tag.name}>`;
      htmlDepth--;
      return;
    }
    if (open && names.has(open.name)) {
      records.push(open);
      heldElements = heldBefore.pop() as number;
    }
    open = open?.parent;
  });
  const addText = (text: string) => {
    if (open?.children.length === 0) open.text += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);

  let held = 0;
  let hasStarted = false;
  for await (const chunk of input.text(declaredEncoding(input))) {
    // XML allows nothing before its declaration, but templates often leave a blank line there.
    const text: string = hasStarted ? chunk : chunk.trimStart();
    if (!hasStarted) skippedLines += chunk.slice(0, chunk.length - text.length).split('\n').length - 1;
    hasStarted ||= text !== '';
    for (let start = 0; start < text.length; start += STEP_CHARS) {
      parser.write(text.slice(start, start + STEP_CHARS));
      held += Math.min(STEP_CHARS, text.length - start);
      if (records.length === 0) continue;
      yield records;
      [records, held] = [[], 0];
    }
    if (held > MOST_SHAPE_CHARS) throw tooLarge(MOST_SHAPE_CHARS, 'characters');
    checkMemory(input.name, { objects: 2 * held });
  }
  isAtEnd = true;
  parser.close();
}
