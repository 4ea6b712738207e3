// The members of the API's answers that the page reads.
export type Position = [lon: number, lat: number];

export interface Description {
  id: string;
  label?: string;
  count: number;
  shapes: number;
  writable: boolean;
  dimensions?: number;
  properties: { name: string; type: string }[];
  extent?: { spatial: { bbox: [west: number, south: number, east: number, north: number][] } };
}

export interface TileSet {
  maxzoom: number;
  revision: string;
  legend: { count: number };
}

export interface Item {
  id: string;
  geometry: GeoJSON.Geometry;
  properties: Record<string, unknown>;
}

export interface Neighbor extends Item {
  distance: number;
  /** In a vote. It is spelled as its file has it, which a number in `properties` may not be. */
  label?: string | null;
}

export interface Vote {
  label: string | null;
  confidence: number;
  tie: boolean;
  votes: { label: string; share: number }[];
}

/** With no label there is no vote, only neighbors. */
export interface Answer extends Partial<Vote> {
  neighbors: Neighbor[];
}

export interface Fence {
  name: string;
  zones: string;
  within: number;
  seq: number;
  dropped: number;
  /** Hidden from a caller with narrow grants. */
  inside?: number;
}

export interface FenceEvent {
  seq: number;
  type: 'enter' | 'exit';
  cause: string;
  id: string;
  zone: string;
  time: string;
}

/** Parses JSON. A property such as `1.10` or `12E3` stays as it is spelled, in a browser that gives a reviver the source. */
export function parseSpelled<Body>(text: string): Body {
  const spellings = new Map<unknown, object>();
  return JSON.parse(text, function (this: unknown, name: string, value: unknown, context?: { source?: string }) {
    if (typeof value === 'number' && context?.source !== undefined && context.source !== String(value))
      spellings.set(this, { ...spellings.get(this), [name]: context.source });
    return name === 'properties' && spellings.has(value) ? { ...(value as object), ...spellings.get(value) } : value;
  });
}
