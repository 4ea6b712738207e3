import { type PlotOptions, plot } from '@observablehq/plot';

/** A phone scrolls a chart sideways rather than shrink its text. */
export const WIDTH = 920;

export const BLUE = 'var(--blue)';
export const ORANGE = 'var(--orange)';
export const VIOLET = 'var(--violet)';
export const MUTED = 'var(--muted)';

export const readBlock = <Data>(id: string): Data => JSON.parse(document.getElementById(id)?.textContent as string);

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function chart(ariaLabel: string, options: PlotOptions): ReturnType<typeof plot> {
  const svg = plot({ width: WIDTH, className: 'chart', ariaLabel, ...options });
  // The page's policy refuses Plot's own style element, so style.css has its rules.
  svg.querySelector('style')?.remove();
  return svg;
}

/** Each entry is a sign, its color and its meaning. */
export function legend(...entries: [sign: string, color: string, meaning: string][]): HTMLElement {
  const keys = entries.map(([sign, color, meaning]) => {
    const swatch = element('b', {}, sign);
    swatch.style.color = color;
    return element('span', {}, swatch, ` ${meaning}`);
  });
  return element('div', { className: 'legend' }, ...keys);
}

export const controls = (...children: (Node | string)[]) => element('div', { className: 'controls' }, ...children);
export const button = (text: string, onclick: () => void) => element('button', { type: 'button', onclick }, text);
