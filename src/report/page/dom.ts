import { type PlotOptions, plot } from '@observablehq/plot';
import { formatNumber } from '../words.ts';

/** Charts are laid out for the width of the text, so that a phone shows them whole and in type of full size. */
export const WIDTH = Math.max(280, document.querySelector('header')?.clientWidth || 920);
export const IS_NARROW = WIDTH < 700;
/** Of two charts that stand side by side where there is room. */
export const PAIR_WIDTH = IS_NARROW ? WIDTH : Math.floor(WIDTH / 2) - 10;

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 6 }).format;
/** Short, so that the ticks of an axis don't run into each other. */
export const formatTick = (value: number) => (Math.abs(value) >= 1e4 ? compact(value) : formatNumber(value, 6));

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
