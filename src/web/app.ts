// Holds the view, and asks the service whatever a change of it, or a write by anyone, calls for.
import type { MapLibreMap } from 'maplibre-gl';
import { type Answer, type Description, type Neighbor, parseSpelled, type TileSet } from './answers.ts';
import { ApiError, api, credentialsFor, pathOf, ROOT } from './api.ts';
import { bindControls, complain, fillControls, showChoices, showPlace } from './controls.ts';
import { byId } from './dom.ts';
import { cameraOf, showExtent, showNeighbors } from './map.ts';
import { messageOf, notify } from './notice.ts';
import { openingPlace } from './opening.ts';
import { Scene } from './scene.ts';
import { type Camera, curlLine, FIRST_VIEW, questionPath, readUrl, type View, writeUrl } from './view.ts';

const POLL_MS = 2000;
/** Browsers limit how often a page may change its URL. */
const URL_PAUSE_MS = 200;
/** The share of the map on each side of the first neighbors, so that their surroundings show. */
const OPENING_MARGIN = 0.385;

export class App {
  view = FIRST_VIEW;
  private readonly scene: Scene;
  private collections: Description[] = [];
  /** Known only while the service accepts the view's collection, label and filter. */
  private revision?: string;
  /** Aborted when the collection, label or filter changes. */
  private subject = new AbortController();
  /** What to try again at the next poll, if the collection is not open. */
  private reopen?: (isBackground: boolean) => Promise<void>;
  private neighbors: Neighbor[] = [];
  private asking?: Promise<void>;
  private isAskedAgain = false;
  private urlTimer?: ReturnType<typeof setTimeout>;

  /** `caveat` stands over the map whenever nothing more urgent does. */
  constructor(
    private readonly map: MapLibreMap,
    private readonly caveat: string,
  ) {
    this.scene = new Scene(
      map,
      (place) => this.change(place),
      (error) => this.fail(error),
    );
    bindControls(
      (part) => this.change(part),
      (collection) => this.show(collection),
      () => map.panTo([this.view.lon, this.view.lat], { animate: false }),
    );
    byId('show-neighbors').onclick = () => showNeighbors(map, [this.view.lon, this.view.lat], this.neighbors);
    byId('show-all').onclick = () => this.current && showExtent(map, this.current);
    map.on('movestart', () => this.scene.regions.cancel());
    map.on('moveend', () => {
      if (this.revision !== undefined) this.scene.regions.update(this.view);
      this.saveUrl();
    });
  }

  async start(): Promise<void> {
    const follow = () => {
      const { given, camera } = readUrl();
      return this.open(given, camera ?? 'neighbors');
    };
    addEventListener('hashchange', follow);
    await follow();
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (!document.hidden) await (this.reopen ? this.reopen(true) : this.load(true));
    }
  }

  /** Opens a collection whole, with the same settings for the vote. */
  show(collection: string): void {
    const { k, weights, regions } = this.view;
    const next = this.collections.find(({ id }) => id === collection);
    // What a file that was just uploaded holds is not known yet.
    const isAlike = next !== undefined && hasMostlyShapes(next) === hasMostlyShapes(this.current);
    void this.open(isAlike ? { collection, k, weights, regions } : { collection, weights }, 'all');
  }

  private get current(): Description | undefined {
    return this.collections.find(({ id }) => id === this.view.collection);
  }

  private newSubject(): AbortSignal {
    this.subject.abort();
    this.subject = new AbortController();
    this.revision = undefined;
    this.scene.regions.cancel();
    return this.subject.signal;
  }

  private async list(init: Parameters<typeof api.json>[1]): Promise<void> {
    this.collections = (await api.json<{ collections: Description[] }>('collections', init)).collections;
  }

  private async open(given: Partial<View>, frame: Camera | 'neighbors' | 'all', isBackground = false): Promise<void> {
    // A poll must not cut short an opening that the user waits for.
    this.reopen = async () => {};
    const signal = this.newSubject();
    this.scene.clear();
    if (!isBackground) notify('Loading…');
    const retry = (isBackground: boolean) => this.open(given, frame, isBackground);
    try {
      await this.list({ signal, isBackground });
      const { collections } = this;
      const mapped = collections.filter(({ dimensions }) => dimensions === undefined);
      const collection = given.collection ?? (mapped.find(({ count }) => count > 0) ?? collections[0])?.id ?? '';
      const found = collections.find(({ id }) => id === collection);
      this.view = { ...FIRST_VIEW, ...firstViewOf(found), label: found?.label ?? '', ...given, collection };
      showChoices(collections, this.view);
      const hasPlaces = found !== undefined && found.dimensions === undefined && found.count > 0;
      if (hasPlaces || !isBackground) fillControls(this.view);
      if (!hasPlaces) {
        this.reopen = retry;
        return notify(whyNoMap(collection, found));
      }
      if (given.lat === undefined) Object.assign(this.view, await openingPlace(found, this.view));
      signal.throwIfAborted();
      if (typeof frame === 'string') showExtent(this.map, found);
      else this.map.jumpTo({ zoom: frame[0], center: [frame[2], frame[1]] });
      if (frame === 'neighbors') {
        await this.ask();
        signal.throwIfAborted();
        const { lon, lat } = this.view;
        if (this.neighbors.length > 0) showNeighbors(this.map, [lon, lat], this.neighbors, OPENING_MARGIN);
      }
      this.reopen = undefined;
      this.scene.probe.place(this.view);
      showPlace(this.view);
      this.saveUrl();
      await this.load();
    } catch (error) {
      if (signal.aborted) return;
      this.reopen = retry;
      this.fail(error);
    }
  }

  private change(part: Partial<View>): void {
    const before = this.view;
    this.view = { ...before, ...part };
    if (this.reopen) return;
    this.saveUrl();
    if (part.lat !== undefined) showPlace(this.view);
    if (this.view.label !== before.label) this.scene.clear();
    this.scene.probe.place(this.view);
    if (this.view.label !== before.label || this.view.filter !== before.filter) {
      this.newSubject();
      showChoices(this.collections, this.view);
      void this.load();
    } else if (this.revision !== undefined) {
      void this.ask();
      if (part.lat === undefined) this.scene.regions.update(this.view);
    }
  }

  /** Reads the TileJSON, and draws everything again if its revision is new. */
  private async load(isBackground = false): Promise<void> {
    if (isBackground && byId('filter').ariaInvalid === 'true') return;
    const { collection, label, filter } = this.view;
    const {
      scene,
      subject: { signal },
    } = this;
    try {
      const tiles = await api.json<TileSet>(pathOf(collection, 'tiles', { label, filter }), { signal, isBackground });
      complain('filter', '');
      document.body.classList.remove('stale');
      const nothing = filter ? 'No place matches the filter.' : whyNoMap(collection, this.current);
      notify(tiles.legend.count === 0 ? nothing : this.caveat);
      if (tiles.revision === this.revision) return;
      const isWrite = this.revision !== undefined;
      this.revision = tiles.revision;
      scene.probe.place(this.view);
      scene.points.show(this.view, tiles);
      if (isWrite) scene.regions.refresh(this.view);
      else scene.regions.update(this.view);
      await this.ask();
      if (!isWrite) return;
      await this.list({ signal, isBackground });
      showChoices(this.collections, this.view);
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
  }

  /** One request at a time and then the latest, so that a drag gets answers all the way, however slow the network. */
  private ask(): Promise<void> {
    this.isAskedAgain = true;
    this.asking ??= this.askUntilCurrent().finally(() => {
      this.asking = undefined;
    });
    return this.asking;
  }

  private async askUntilCurrent(): Promise<void> {
    while (this.isAskedAgain) {
      this.isAskedAgain = false;
      const {
        view,
        subject: { signal },
      } = this;
      try {
        const response = await api.fetch(questionPath(view), { signal });
        const body = parseSpelled<Answer & { features?: Neighbor[] }>(await response.text());
        this.neighbors = body.features ?? body.neighbors;
        this.scene.show({ ...body, neighbors: this.neighbors }, view);
        byId('curl').textContent = curlLine(view, 'Authorization' in credentialsFor(`${ROOT}collections`));
      } catch (error) {
        if (!signal.aborted) this.fail(error);
      }
    }
  }

  private fail(error: unknown): void {
    const status = error instanceof ApiError ? error.problem.status : undefined;
    const retry = () => void (this.reopen ? this.reopen(false) : this.load());
    this.revision = undefined;
    document.body.classList.add('stale');
    if (status === 400 && this.view.filter) {
      complain('filter', messageOf(error));
      notify(this.caveat);
    } else if (status === 404 && !this.reopen) void this.open({ collection: this.view.collection }, 'all');
    else if (status === 401) notify('This server needs its API key.', ['Enter the key', retry]);
    else notify(messageOf(error), ['Try again', retry]);
  }

  private saveUrl(): void {
    clearTimeout(this.urlTimer);
    this.urlTimer = setTimeout(() => this.reopen || writeUrl(this.view, cameraOf(this.map)), URL_PAUSE_MS);
  }
}

const hasMostlyShapes = (found?: Description) => found !== undefined && 2 * found.shapes > found.count;

/** A shape's own label is exact, so there is no vote to hold and no region to estimate. */
const firstViewOf = (found?: Description) => (hasMostlyShapes(found) ? { k: 1, regions: false } : {});

function whyNoMap(name: string, found: Description | undefined): string {
  if (name === '') return 'There are no collections yet. Drop a file of places on this page to make one.';
  if (!found) return `There is no collection “${name}”. Choose another, or drop a file of places on this page.`;
  if (found.dimensions === undefined) return `“${name}” is empty. Places appear here as they are written.`;
  return `“${name}” holds vectors of ${found.dimensions} numbers, which have no place on a map. Search it through the API, or choose another collection.`;
}
