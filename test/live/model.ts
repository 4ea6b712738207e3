// Vans, zones and fences by brute force, and random writes to them.
import { pick, type Random, times } from '../support/generators.ts';
import { box, line, metresTo } from '../support/shapes.ts';

export const FENCES = {
  inside: { zones: 'zones' },
  near: { zones: 'zones', within: 8000, margin: 9000, filter: 'team = query.team' },
};
const VANS = times(24, (n) => `v${n}`);
const ZONES = times(6, (n) => `z${n}`);

const metres = (from, { geometry }) => metresTo(from, { lon: geometry.coordinates[0], lat: geometry.coordinates[1] });
const point = (lon, lat) => ({ type: 'Point', coordinates: [lon, lat] });
const byDistance = (from, vans) => vans.toSorted((a, b) => metres(from, a) - metres(from, b));
const isFree = ({ properties }) => properties.free;

/** What is compared of an item. Each write gives its items a new stamp. */
export const briefItem = ({ id, geometry, properties }) => `${id}#${properties.stamp} ${geometry.coordinates}`;
export const briefEvent = ({ type, zone, cause, feature }) => `${type} ${zone} ${cause} ${briefItem(feature)}`;

/** By path, what each answers among the vans. */
export const WATCHES = {
  'nearest?lat=0.5&lon=0.5&k=4': (vans) => byDistance(point(0.5, 0.5), vans).slice(0, 4),
  'nearest?lat=0.2&lon=0.8&k=3&maxDistance=50000&filter=free%3Dtrue': (vans) =>
    byDistance(point(0.8, 0.2), vans)
      .filter((van) => isFree(van) && metres(point(0.8, 0.2), van) <= 50_000)
      .slice(0, 3),
  'items?bbox=0,0,0.6,0.6&limit=6': (vans) =>
    vans.filter(({ geometry }) => geometry.coordinates.every((degrees) => degrees <= 0.6)).slice(0, 6),
};

/** A request, and what it does: by id, the item that it leaves, or undefined. */
export interface Write {
  collection: 'vans' | 'zones';
  method: string;
  path: string;
  body?: unknown;
  effect: [string, object | undefined][];
  isExpiry?: boolean;
}

export class Model {
  /** In the order in which they were added. */
  readonly items = { vans: new Map(), zones: new Map() };
  /** For each fence, the events of each turn. Those of one turn may come in any order. */
  readonly turns = { inside: [], near: [] };
  private readonly pairs = { inside: new Set<string>(), near: new Set<string>() };
  private stamp = 0;

  constructor(private readonly random: Random) {}

  seq = (fence: string): number => this.turns[fence].flat().length;

  /** Takes the writes of one turn that were committed. */
  apply(writes: Write[]): void {
    const before = new Map(this.items.vans);
    for (const { collection, effect } of writes) {
      for (const [id, item] of effect) item ? this.items[collection].set(id, item) : this.items[collection].delete(id);
    }
    const { vans, zones } = this.items;
    const causeOf = (id) => {
      if (writes[0].collection === 'zones') return 'zone';
      if (!vans.has(id)) return writes[0].isExpiry ? 'expiry' : 'deletion';
      return `${before.get(id)?.geometry.coordinates}` === `${vans.get(id).geometry.coordinates}` ? 'edit' : 'move';
    };
    for (const [fence, { within = 0, margin = 0, filter }] of Object.entries(FENCES)) {
      const events = [];
      for (const [id, zone] of VANS.flatMap((id) => ZONES.map((zone) => [id, zone]))) {
        const [van, area] = [vans.get(id), zones.get(zone)];
        const wasIn = this.pairs[fence].has(`${id} ${zone}`);
        const passes = van && area && (!filter || van.properties.team === area.properties.team);
        const isIn = Boolean(passes) && metres(area.geometry, van) <= within + (wasIn ? margin : 0);
        if (isIn === wasIn) continue;
        this.pairs[fence][isIn ? 'add' : 'delete'](`${id} ${zone}`);
        const feature = van ?? before.get(id);
        events.push(briefEvent({ type: isIn ? 'enter' : 'exit', zone, cause: causeOf(id), feature }));
      }
      this.turns[fence].push(events.sort());
    }
  }

  /** Writes to send at once. They touch different vans, so their order makes no difference. */
  nextTurn(): Write[] {
    const kind = this.random();
    if (kind < 0.2) return [this.writeTo('zones', this.some(ZONES))];
    if (kind < 0.25) return [this.replace(pick(this.random, ['vans', 'zones']))];
    if (kind < 0.35 && [...this.items.vans.values()].some(isFree)) return [this.claim()];
    // The order of new vans is that of their commits, so only one write may add any.
    const [adding, ...others] = times(4, (n) => this.some(VANS.slice(6 * n, 6 * n + 6)));
    const lists = kind < 0.6 ? [this.some(VANS)] : [adding, ...others.map((ids) => this.known('vans', ids))];
    return lists.filter((ids) => ids.length > 0).map((ids) => this.writeTo('vans', ids));
  }

  /** Three turns: a van and a zone are put at one spot, and then one of them expires. */
  expiry(collection: Write['collection']): Write[] {
    const put = (collection: Write['collection'], id: string): Write => {
      const properties = { ...this.properties(), team: 'red' };
      const body = { type: 'Feature', id, geometry: point(0.5 + this.random() / 50, 0.5), properties };
      return { collection, method: 'PUT', path: `items/${id}`, body, effect: [[id, body]] };
    };
    const id = collection === 'vans' ? 'v0' : 'z0';
    const path = `items/${id}?ttl=0.05`;
    const expire: Write = { collection, method: 'PATCH', path, body: {}, effect: [[id, undefined]], isExpiry: true };
    return [put('zones', 'z0'), put('vans', 'v0'), expire];
  }

  replace(collection: Write['collection']): Write {
    const all = collection === 'vans' ? VANS : ZONES;
    const body = all.filter(() => this.random() < 0.8).map((id) => this.make(collection, id));
    const effect = all.map((id) => [id, body.find((item) => item.id === id)]) as Write['effect'];
    return { collection, method: 'PUT', path: 'items', body, effect };
  }

  private writeTo(collection: Write['collection'], ids: string[]): Write {
    const known = this.known(collection, ids);
    const write = (method, path, body, items) => {
      return { collection, method, path, body, effect: items.map((item) => [item.id, item]) };
    };
    const kind = known.length > 0 ? this.random() : 0.6 + 0.4 * this.random();
    if (kind < 0.1) return { collection, method: 'DELETE', path: `items/${known[0]}`, effect: [[known[0], undefined]] };
    if (kind < 0.6) {
      const patches = known.slice(0, kind < 0.35 ? 1 : undefined).map((id) => this.patch(collection, id));
      const items = patches.map((patch) => this.patched(collection, patch));
      if (patches.length === 1) return write('PATCH', `items/${known[0]}`, patches[0], items);
      return write('PATCH', 'items', patches, items);
    }
    const items = ids.map((id) => this.make(collection, id));
    return kind < 0.8 ? write('PUT', `items/${ids[0]}`, items[0], [items[0]]) : write('POST', 'items', items, items);
  }

  private claim(): Write {
    const [lon, lat] = times(2, this.random);
    const [{ id }] = byDistance(point(lon, lat), [...this.items.vans.values()].filter(isFree));
    const patch = { properties: { ...this.properties(), free: false } };
    const body = { lat, lon, filter: 'free = true', patch };
    const effect: Write['effect'] = [[id, this.patched('vans', { id, ...patch })]];
    return { collection: 'vans', method: 'POST', path: 'claim', body, effect };
  }

  /** An edit, or a step of about the margin. */
  private patch(collection: Write['collection'], id: string) {
    const { geometry } = this.items[collection].get(id);
    if (geometry.type !== 'Point' || this.random() < 0.3) return { id, properties: this.properties() };
    const coordinates = geometry.coordinates.map((degrees) => Math.abs(degrees + 0.2 * (this.random() - 0.5)));
    return { id, geometry: { coordinates }, properties: { stamp: ++this.stamp } };
  }

  private patched(collection: Write['collection'], { id, geometry, properties }) {
    const old = this.items[collection].get(id);
    return { ...old, geometry: { ...old.geometry, ...geometry }, properties: { ...old.properties, ...properties } };
  }

  private make(collection: Write['collection'], id: string) {
    const [x, y] = times(2, this.random);
    const area = box(x - 0.25, y - 0.25, x + 0.25, y + 0.25);
    const shapes = collection === 'zones' ? [area, area, line([x, y], [y, x])] : [];
    return {
      type: 'Feature',
      id,
      geometry: pick(this.random, [point(x, y), ...shapes]),
      properties: this.properties(),
    };
  }

  private properties = () => ({
    stamp: ++this.stamp,
    team: pick(this.random, ['red', 'blue']),
    free: this.random() < 0.7,
  });
  private some = (ids: string[]) => [...new Set(times(4, () => pick(this.random, ids)))];
  private known = (collection: Write['collection'], ids: string[]) =>
    ids.filter((id) => this.items[collection].has(id));
}
