// Text enters the page only as text nodes, never as markup.
export { element } from '../report/page/dom.ts';

export const byId = <Node extends HTMLElement = HTMLElement>(id: string) => document.getElementById(id) as Node;
