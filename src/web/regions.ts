// Decision regions: the viewport shaded by the label that wins there, paler where the vote is closer.
import { type Coordinates, type ImageSource, type MapLibreMap, Marker, MercatorCoordinate } from 'maplibre-gl';
import type { Spot } from './adjacency.ts';
import type { Position } from './answers.ts';
import { api, pathOf } from './api.ts';
import { element } from './dom.ts';
import { type Area, areasOf, type Cell, type Grid, refine, type Sampler, spotsOf } from './grid.ts';
import { GRAY, type Palette } from './palette.ts';
import { newReport } from './status.ts';
import { type RunOptions, sleep, Task } from './task.ts';
import { type View, votingOf } from './view.ts';

const ID = 'nearmost-regions';
const DEBOUNCE_MS = 150;
/** Between two shadings, while writes keep coming. */
const REST_MS = 1500;
/** Limits on points and on points × k. A small batch wastes little when it is cancelled. */
const BATCH = { points: 5000, neighbors: 100_000 };
const PASS = { points: 60_000, neighbors: 1_500_000 };
/** Opacity where the winner has a third of the vote or less, and where it has all. */
const [PALEST, DEEPEST] = [0.08, 0.38];
/** A line parts regions whose colors are alike, once the cells are small enough to draw one. */
const [BORDER, LEAST_BORDERED] = [0.5, 40_000];
/** A smaller share of the viewport has no room for a name. */
const LEAST_NAMED = 0.006;
const NAME_GAP = 8;
/** A share of the world's width that is more than rounding, and less than a millimetre. */
const HAIR = 1e-12;

type Locate = (x: number, y: number) => Position;

/** Finds places from shares of the viewport, or of one copy of the world if the viewport holds more. */
function locator(map: MapLibreMap): Locate {
  const bounds = map.getBounds();
  const [from, to] = [bounds.getNorthWest(), bounds.getSouthEast()].map((at) => MercatorCoordinate.fromLngLat(at));
  const width = Math.min(1, to.x - from.x);
  // MapLibre draws an image only if its middle lies strictly inside the first copy of the world.
  const middle = from.x + width / 2;
  const left = Math.min(1 - HAIR, Math.max(HAIR, middle - Math.floor(middle))) - width / 2;
  return (x, y) => new MercatorCoordinate(left + x * width, from.y + y * (to.y - from.y)).toLngLat().toArray();
}

const mostPoints = (limit: typeof BATCH, { k }: View) => Math.min(limit.points, Math.floor(limit.neighbors / k));

function sampler(view: View, locate: Locate, signal: AbortSignal): Sampler {
  const size = mostPoints(BATCH, view);
  return async (spots) => {
    const cells: Cell[] = [];
    for (let start = 0; start < spots.length; start += size) {
      const points = spots
        .slice(start, start + size)
        .map(([x, y]) => locate(x, y))
        .map(([lon, lat]) => ({ lat, lon }));
      const { results } = await api.post<{ results: Cell[] }>(
        pathOf(view.collection, 'classify'),
        { points, ...votingOf(view), neighbors: false },
        { signal, isBackground: true },
      );
      cells.push(...results);
    }
    return cells;
  };
}

function imageOf({ columns, rows, cells }: Grid, palette: Palette): ImageData {
  const image = new ImageData(columns, rows);
  const pixels = new DataView(image.data.buffer);
  for (const [at, { label, confidence }] of cells.entries()) {
    if (label === null) continue;
    const color = palette.colorOf(label);
    const beyond = [(at + 1) % columns === 0 ? undefined : cells[at + 1], cells[at + columns]];
    const isBorder =
      cells.length >= LEAST_BORDERED && beyond.some((other) => other?.label != null && other.label !== label);
    const depth = PALEST + (DEEPEST - PALEST) * Math.max(0, 1.5 * confidence - 0.5);
    const opacity = isBorder ? BORDER : depth * (color === GRAY ? 0.5 : 1) * (palette.isDark ? 0.7 : 1);
    pixels.setUint32(4 * at, Number.parseInt((isBorder ? GRAY : color).slice(1), 16) * 256 + Math.round(255 * opacity));
  }
  return image;
}

const isCrowding = (a: DOMRect, b: DOMRect) =>
  a.left < b.right + NAME_GAP && b.left < a.right + NAME_GAP && a.top < b.bottom && b.top < a.bottom;

export class Regions {
  areas: Area[] = [];
  spots: Spot[] = [];
  private drawn?: { grid: Grid; locate: Locate };
  private names: Marker[] = [];
  private view?: View;
  private readonly report = newReport();
  /** Shading takes a while by design, so only a failure counts against the page's status. */
  private readonly task = new Task(
    (options) => this.shade(options),
    (trouble) => trouble?.state === 'waiting' || this.report(trouble),
    REST_MS,
  );

  constructor(
    private readonly map: MapLibreMap,
    private readonly palette: Palette,
    private readonly host: { onLabels(): void; onBusy(isBusy: boolean): void },
  ) {}

  /** Starts over, from coarse to fine. */
  update(view: View): void {
    this.view = view;
    if (view.regions && view.label) this.task.restart();
    else this.clear();
  }

  /** After a write. Steady writes must neither starve the work nor make the picture flicker. */
  refresh(): void {
    if (this.view) this.task.refresh();
  }

  cancel(): void {
    this.view = undefined;
    this.task.stop();
    this.host.onBusy(false);
  }

  clear(): void {
    this.cancel();
    for (const name of this.names.splice(0)) name.remove();
    if (this.map.getLayer(ID)) this.map.removeLayer(ID).removeSource(ID);
    this.drawn = undefined;
    this.areas = [];
    this.spots = [];
  }

  paint(): void {
    if (!this.drawn) return;
    const {
      map,
      drawn: { grid, locate },
    } = this;
    const coordinates: Coordinates = [locate(0, 0), locate(1, 0), locate(1, 1), locate(0, 1)];
    if (!map.getLayer(ID)) {
      const isAbove = (id: string) => /^nearmost-(borders|points|lines)/.test(id);
      map.addSource(ID, { type: 'image', coordinates });
      map.addLayer(
        { id: ID, type: 'raster', source: ID, paint: { 'raster-fade-duration': 0 } },
        map.getLayersOrder().find(isAbove),
      );
    }
    map.getSource<ImageSource>(ID)?.updateImage({ image: imageOf(grid, this.palette), coordinates });
  }

  private async shade({ signal, isBackground }: RunOptions): Promise<void> {
    const view = this.view as View;
    this.host.onBusy(!isBackground);
    await sleep(DEBOUNCE_MS, signal);
    const { clientWidth, clientHeight } = this.map.getContainer();
    const locate = locator(this.map);
    try {
      let first: Grid | undefined;
      for await (const grid of refine(
        (clientWidth || 1) / (clientHeight || 1),
        mostPoints(PASS, view),
        sampler(view, locate, signal),
      )) {
        signal.throwIfAborted();
        this.drawn = { grid, locate };
        if (!first) this.name(grid, locate);
        first ??= grid;
        if (!isBackground) this.paint();
      }
      if (isBackground) this.paint();
    } finally {
      if (!signal.aborted) this.host.onBusy(false);
    }
  }

  private name(grid: Grid, locate: Locate): void {
    this.areas = areasOf(grid);
    this.spots = spotsOf(grid);
    for (const name of this.names) name.remove();
    this.names = this.areas
      .filter(({ share }) => share >= LEAST_NAMED)
      .map(({ label, x, y }) =>
        new Marker({ element: element('div', { className: 'region-name' }, label) })
          .setLngLat(locate(x, y))
          .addTo(this.map),
      );
    // The larger region keeps its name where two would overlap.
    const boxes = this.names.map((name) => name.getElement().getBoundingClientRect());
    const kept: DOMRect[] = [];
    for (const [at, box] of boxes.entries()) {
      if (kept.some((other) => isCrowding(box, other))) this.names[at].remove();
      else kept.push(box);
    }
    this.host.onLabels();
  }
}
