// The one message over the map: loading, empty or failed.
import { byId, element } from './dom.ts';

export function notify(text: string, action?: [text: string, run: () => void]): void {
  const notice = byId('notice');
  notice.hidden = text === '';
  if (notice.firstChild?.textContent === text) return;
  const button = action ? element('button', { type: 'button', onclick: action[1] }, action[0]) : '';
  notice.replaceChildren(element('span', {}, text), button);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
