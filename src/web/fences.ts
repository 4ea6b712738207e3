// A collection's fences: their zones on the map, and their latest events beside it.
import type { MapLibreMap } from 'maplibre-gl';
import { formatCount, formatDistance } from '../report/words.ts';
import type { Description, Fence, FenceEvent, TileSet } from './answers.ts';
import { api, pathOf } from './api.ts';
import { themeColor } from './basemap.ts';
import { byId, element } from './dom.ts';
import { messageOf } from './notice.ts';
import { LINES } from './probe.ts';
import type { Report } from './status.ts';
import { type RunOptions, Task } from './task.ts';
import { type Layer, Tiles } from './tiles.ts';

const MOST_FENCES = 5;
const MOST_EVENTS = 5;
/** More are read than are shown, since grants may hide some. */
const EVENTS_READ = 50;
const REST_MS = 500;
/** A move needs no remark. */
const CAUSES: Record<string, string> = {
  edit: 'edited',
  deletion: 'deleted',
  expiry: 'expired',
  zone: 'the zone changed',
  fence: 'the fence was set',
};

function zoneLayers(): Layer[] {
  const color = themeColor('violet');
  const paint = { 'line-color': color, 'line-width': 1.6, 'line-dasharray': [3, 2], 'line-opacity': 1 };
  const ring = { 'circle-stroke-color': color, 'circle-stroke-width': 1.6, 'circle-stroke-opacity': 1 };
  return [
    { type: 'fill', 'source-layer': 'polygons', paint: { 'fill-color': color, 'fill-opacity': 0.07 } },
    { type: 'line', 'source-layer': 'polygons', paint },
    { type: 'line', 'source-layer': 'lines', paint },
    { type: 'circle', 'source-layer': 'points', paint: { 'circle-radius': 10, 'circle-opacity': 0, ...ring } },
  ];
}

function fenceRow({ name, zones, within, inside }: Fence): HTMLElement {
  const rule = `${within ? `within ${formatDistance(within, 'metres')} of` : 'in'} ${zones}`;
  return element(
    'li',
    {},
    element('b', {}, name),
    inside === undefined ? ` ${rule}` : ` ${formatCount(inside)} ${rule}`,
  );
}

function eventRow({ id, type, zone, cause, time }: FenceEvent, fence?: string): HTMLElement {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = `${id} ${type === 'enter' ? 'entered' : 'left'} ${zone}`;
  const remarks = [fence, CAUSES[cause]].filter(Boolean).join(', ');
  return element(
    'li',
    { className: 'clipped', title: remarks ? `${text} (${remarks})` : text },
    element(
      'time',
      { dateTime: time, className: 'muted' },
      isToday ? date.toLocaleTimeString() : date.toLocaleString(),
    ),
    ` ${text} `,
    element('small', { className: 'muted' }, remarks),
  );
}

/** The vote is right without them, so their failures show here and not in the page's status. */
const report: Report = (trouble) => {
  if (trouble?.state !== 'waiting') byId('fence-error').textContent = trouble ? messageOf(trouble.error) : '';
};

export class Fences {
  private collection = '';
  /** The collections that the caller may read. */
  private readable: Description[] = [];
  private readonly zones = new Map<string, Tiles>();
  private latest = new Map<string, { seq: number; events: FenceEvent[] }>();
  private shown = '';
  private readonly task = new Task((options) => this.load(options), report, REST_MS);

  constructor(private readonly map: MapLibreMap) {}

  /** Reads them again. */
  show(collection: string, readable: Description[]): void {
    this.collection = collection;
    this.readable = readable;
    this.task.refresh();
  }

  clear(): void {
    this.task.stop();
    this.latest.clear();
    for (const tiles of this.zones.values()) tiles.clear();
    byId('fences').hidden = true;
  }

  paint(): void {
    for (const tiles of this.zones.values()) tiles.paint();
  }

  private async load({ signal }: RunOptions): Promise<void> {
    const options = { signal, isBackground: true };
    const { fences: all } = await api.json<{ fences: Fence[] }>(pathOf(this.collection, 'fences'), options);
    const fences = all.slice(0, MOST_FENCES);
    // Events name zones, so they too need a grant to read those.
    const open = fences.filter(({ zones }) => this.readable.some(({ id }) => id === zones));
    const latest: typeof this.latest = new Map();
    for (const fence of open) latest.set(fence.name, await this.eventsOf(fence, options));
    this.latest = latest;
    this.list(fences, all.length);
    const names = new Set(open.map(({ zones }) => zones));
    names.delete(this.collection);
    for (const [name, tiles] of this.zones) if (!names.has(name)) tiles.clear();
    for (const name of names) {
      const tileSet = await api.json<TileSet>(pathOf(name, 'tiles'), options);
      const tiles = this.zones.get(name) ?? new Tiles(this.map, { above: LINES, layers: zoneLayers, report });
      this.zones.set(name, tiles);
      tiles.show(name, {}, tileSet);
    }
  }

  private async eventsOf({ name, seq, dropped }: Fence, options: RunOptions) {
    const known = this.latest.get(name);
    if (known?.seq === seq) return known;
    const query = { after: Math.max(dropped, seq - EVENTS_READ), limit: 2 * EVENTS_READ };
    const path = pathOf(this.collection, `fences/${encodeURIComponent(name)}/events`, query);
    return { seq, events: (await api.json<{ events: FenceEvent[] }>(path, options)).events.slice(-MOST_EVENTS) };
  }

  private list(fences: Fence[], count: number): void {
    byId('fences').hidden = count === 0;
    const events = [...this.latest]
      .flatMap(([fence, { events }]) => events.map((event) => ({ fence, event })))
      .sort((a, b) => b.event.time.localeCompare(a.event.time) || b.event.seq - a.event.seq)
      .slice(0, MOST_EVENTS);
    // Drawing the same again would undo a selection.
    const content = JSON.stringify([fences, count, events]);
    if (content === this.shown) return;
    this.shown = content;
    const more =
      count > fences.length ? element('li', { className: 'muted' }, `and ${count - fences.length} more`) : '';
    byId('fence-list').replaceChildren(...fences.map(fenceRow), more);
    byId('fence-events').replaceChildren(
      ...events.map(({ event, fence }) => eventRow(event, count > 1 ? fence : undefined)),
    );
  }
}
