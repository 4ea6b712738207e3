// Layers drawn from a collection's vector tiles, which load again after a write or a failure.
import type { AddLayerObject, MapLibreMap } from 'maplibre-gl';
import type { TileSet } from './answers.ts';
import { ApiError, NO_ANSWER, pathOf, type Query, ROOT } from './api.ts';
import type { Report } from './status.ts';
import { Task } from './task.ts';

/** A layer of the map's style, without its id and source. */
export interface Layer {
  type: 'circle' | 'line' | 'fill';
  'source-layer': 'points' | 'lines' | 'polygons';
  layout?: object;
  /** It has an opacity, by which the layer is hidden while it loads. */
  paint: Record<string, unknown>;
}

interface Host {
  /** The layers go under this one. */
  above: string;
  layers(): Layer[];
  report: Report;
  onLoad?(): void;
}

/** Between two loads, which keeps steady writes within the rate limit of a caller without the key. */
const REST_MS = 250;

let serial = 0;

const idOf = (source: string, layer: Layer) => `${source}-${layer.type}-${layer['source-layer']}`;

/**
 * Each revision gets a source of its own, which takes the old one's place once it has loaded. With `setTiles`, a change of
 * colors at the same moment makes MapLibre draw the old tiles again and never fetch the new.
 */
export class Tiles {
  private wanted?: { url: string; maxzoom: number };
  private shown = '';
  private loading?: { source: string; resolve(): void; reject(error: unknown): void };
  private readonly task: Task;

  constructor(
    private readonly map: MapLibreMap,
    private readonly host: Host,
  ) {
    this.task = new Task(() => this.load(), host.report, REST_MS);
    map.on('render', () => this.loading && map.isSourceLoaded(this.loading.source) && this.loading.resolve());
    map.on('error', (event) => {
      const { sourceId, error } = event as unknown as { sourceId?: string; error: { status?: number } };
      const { status = 0 } = error;
      const detail =
        status === 0 ? NO_ANSWER : `Part of the map didn't load: the server answered with status ${status}.`;
      if (sourceId === undefined) return;
      if (sourceId === this.loading?.source) this.loading.reject(new ApiError({ status, detail }));
      else if (sourceId === this.shown && !this.loading) this.task.fail(new ApiError({ status, detail }));
    });
  }

  /** The ids of the layers that are in sight. */
  get layers(): string[] {
    return this.layersOf(this.shown || this.loading?.source);
  }

  show(collection: string, query: Query, { revision, maxzoom }: TileSet): void {
    const url = ROOT + pathOf(collection, 'tiles/{z}/{x}/{y}', { ...query, revision });
    if (url === this.wanted?.url) return;
    this.wanted = { url, maxzoom };
    this.task.refresh();
  }

  clear(): void {
    this.task.stop();
    this.remove(this.loading?.source);
    this.remove(this.shown);
    this.loading?.resolve();
    this.loading = this.wanted = undefined;
    this.shown = '';
  }

  /** After a change to what the host's `layers` gives. */
  paint(): void {
    for (const source of [this.shown, this.loading?.source]) {
      for (const layer of source ? this.styled(source) : []) {
        for (const [name, value] of Object.entries(layer.paint))
          this.map.setPaintProperty(layer.id, name as never, value as never);
      }
    }
  }

  private styled(source: string) {
    const isHidden = this.shown !== '' && source !== this.shown;
    return this.host.layers().map((layer) => {
      const paint = { ...layer.paint };
      for (const name of Object.keys(paint).filter((name) => name.endsWith('opacity')))
        Object.assign(paint, { [`${name}-transition`]: { duration: 0 } }, isHidden && { [name]: 0 });
      return { ...layer, id: idOf(source, layer), source, paint };
    });
  }

  private async load(): Promise<void> {
    if (!this.wanted) return;
    const { map } = this;
    const source = `nearmost-points-${serial++}`;
    this.remove(this.loading?.source);
    const loaded = new Promise<void>((resolve, reject) => {
      this.loading = { source, resolve, reject };
    });
    map.addSource(source, { type: 'vector', tiles: [this.wanted.url], maxzoom: this.wanted.maxzoom });
    for (const layer of this.styled(source)) map.addLayer(layer as AddLayerObject, this.host.above);
    // After a failure the source stays, since some tiles are better than none, and goes at the next run.
    await loaded;
    if (this.loading?.source !== source) return;
    this.remove(this.shown);
    this.shown = source;
    this.loading = undefined;
    this.paint();
    this.host.onLoad?.();
  }

  private layersOf(source?: string): string[] {
    return source ? this.host.layers().map((layer) => idOf(source, layer)) : [];
  }

  private remove(source?: string): void {
    for (const layer of this.layersOf(source)) this.map.removeLayer(layer);
    if (source) this.map.removeSource(source);
  }
}
