// Reads a long body with `JSON.parse`, a slice of its list at a time, several times faster than a streaming parser.
//
// Cuts are guessed, and the parser proves each: text that starts at a member and parses as a list also ends at one.
import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';

const SLICE_CHARS = 2 ** 16;
const LIST_START = /^\s*\[|([{,]\s*)"(points|features)"\s*:\s*\[/;
/** A list of objects is never cut between lists, which a shape is full of. */
const BETWEEN = { objects: /\}\s*,(?=\s*\{)/, lists: /\]\s*,(?=\s*\[)/ };
/** One member may be this many slices long. */
const MOST_SLICES = 15;

/** Gives undefined for text that it won't or can't read. */
type Parse = (text: string) => unknown;

/** The value of a body that is mostly one list of items or points. Undefined for any other, valid or not. */
export async function parseLongList(text: string, parse: Parse, checkMembers: (members: unknown[]) => void) {
  const found = LIST_START.exec(text.slice(0, SLICE_CHARS));
  if (found === null) return undefined;
  const [opening, before, name] = found;
  const members: unknown[] = [];
  let start = found.index + opening.length;
  const between = /^\s*\[/.test(text.slice(start, start + SLICE_CHARS)) ? BETWEEN.lists : BETWEEN.objects;
  for (;;) {
    const cut = between.exec(text.slice(start + SLICE_CHARS, start + MOST_SLICES * SLICE_CHARS));
    if (cut === null) break;
    const comma = start + SLICE_CHARS + cut.index + cut[0].length - 1;
    const slice = parse(`[${text.slice(start, comma)}]`) as unknown[] | undefined;
    if (slice === undefined) return undefined;
    for (const member of slice) members.push(member);
    checkMembers(members);
    start = comma + 1;
    await setImmediate();
  }

  // The rest is read with its list under a name of its own, which shows whether it is the body's only one of that name.
  const alias = randomUUID();
  const head = name === undefined ? '[' : `${text.slice(0, found.index)}${before}"${alias}":[`;
  const rest = parse(head + text.slice(start)) as Record<string, unknown> | undefined;
  if (rest === undefined) return undefined;
  if (name === undefined) return members.concat(rest);
  const { [alias]: last, ...others } = rest;
  return last === undefined || name in others ? undefined : { ...others, [name]: members.concat(last) };
}
