// Text enters the page only as text nodes, never as markup.
export { element } from '../report/page/dom.ts';

export const byId = <Node extends HTMLElement = HTMLElement>(id: string) => document.getElementById(id) as Node;

/** Gives a node a label's color, as `--tint`. The policy allows this, but no `style` attribute. */
export function tinted(node: HTMLElement, color: string): HTMLElement {
  node.style.setProperty('--tint', color);
  return node;
}
