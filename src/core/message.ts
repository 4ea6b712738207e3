// A message that mentions options is data, and each interface words it in its own way:
//
//   msg`Two columns could be the latitude.${cure` Give ${setting({ latColumn: 'y' })}.`}`
//
// ends in a flag for the command, in `latColumn=y` over HTTP, and in `{ latColumn: "y" }` for the library. A string is
// never searched, so nothing that a user wrote can be taken for an option.

export type Setting = string | number | boolean;

export type Message =
  string | Message[] | { option: string } | { settings: Record<string, Setting> } | { cure: Message };

/** How one interface writes options. */
export interface Wording {
  has(option: string): boolean;
  name(option: string): string;
  settings(settings: [option: string, value: Setting][]): string;
}

export function msg(texts: TemplateStringsArray, ...parts: (Message | number)[]): Message {
  const inserted = parts.map((part) => (typeof part === 'number' ? String(part) : part));
  return texts.map((text, at) => [text, inserted[at] ?? '']);
}

/** A part of a message that is left out where the interface lacks an option that it mentions. */
export const cure = (...template: Parameters<typeof msg>): Message => ({ cure: msg(...template) });

/** An option, by its name in the library. */
export const option = (name: string): Message => ({ option: name });

/** Options with the values to give them. */
export const setting = (settings: Record<string, Setting>): Message => ({ settings });

export function optionsIn(message: Message): string[] {
  if (typeof message === 'string') return [];
  if (Array.isArray(message)) return message.flatMap(optionsIn);
  if ('cure' in message) return optionsIn(message.cure);
  return 'option' in message ? [message.option] : Object.keys(message.settings);
}

const LIBRARY_WORDING: Wording = {
  has: () => true,
  name: (name) => `\`${name}\``,
  settings: (settings) => `{ ${settings.map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join(', ')} }`,
};

export function word(message: Message, wording = LIBRARY_WORDING): string {
  if (typeof message === 'string') return message;
  if (Array.isArray(message)) return message.map((part) => word(part, wording)).join('');
  if ('cure' in message) return optionsIn(message).every(wording.has) ? word(message.cure, wording) : '';
  return 'option' in message ? wording.name(message.option) : wording.settings(Object.entries(message.settings));
}
