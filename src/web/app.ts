// Holds the view, and asks the service whatever a change of it, or a write by anyone, calls for.
import type { MapLibreMap } from 'maplibre-gl';
import { FEWEST_PLACES } from '../learn/uncertainty/trials.ts';
import { type Answer, type Description, type Neighbor, parseSpelled, type TileSet } from './answers.ts';
import { ApiError, api, askForKey, credentialsFor, pathOf, ROOT } from './api.ts';
import { bindControls, complain, fillControls, showChoices, showPlace } from './controls.ts';
import { byId } from './dom.ts';
import { type Gesture, ViewHistory } from './history.ts';
import { boxOf, cameraOf, showExtent, showNeighbors } from './map.ts';
import { messageOf } from './notice.ts';
import { firstViewOf, hasMostlyShapes, openingPlace } from './opening.ts';
import { Probability } from './probability.ts';
import { whyNoMap, whyNoMatch } from './remarks.ts';
import { Scene } from './scene.ts';
import { newReport, setRemark } from './status.ts';
import { type RunOptions, Task } from './task.ts';
import { type Camera, curlLine, FIRST_VIEW, questionPath, readUrl, type View } from './view.ts';
import { Watch } from './watch.ts';

/** No watch tells of new collections or fences, or of a server that has stopped answering. */
const POLL_MS = 2000;
/** Between two looks at a collection, however fast the writes come. */
const WRITE_REST_MS = 200;
const MOST_WATCHED = 2000;
/** The share of the map on each side of the first neighbors, so that their surroundings show. */
const OPENING_MARGIN = 0.385;

/** A view that waits for its collection to have places. What is not `given` is chosen then. */
interface Opening {
  given: Partial<View>;
  frame: Camera | 'neighbors' | 'all';
}

export class App {
  view = FIRST_VIEW;
  private opening?: Opening;
  private collections: Description[] = [];
  /** Known once the service has accepted the view's collection, label and filter. */
  private tileSet?: TileSet;
  private neighbors: Neighbor[] = [];
  private readonly scene: Scene;
  private readonly history: ViewHistory;
  private readonly probability = new Probability();
  private readonly watch = new Watch(() => this.opening || this.places.refresh());
  private readonly listing = new Task((options) => this.list(options), newReport(), POLL_MS / 2);
  private readonly places = new Task((options) => this.load(options), newReport(), WRITE_REST_MS);
  private readonly answer = new Task((options) => this.ask(options), newReport());

  /** `caveat` stands over the map whenever nothing more urgent does. */
  constructor(
    private readonly map: MapLibreMap,
    private readonly caveat: string,
  ) {
    this.scene = new Scene(map, (place, gesture) => this.change(place, gesture));
    this.history = new ViewHistory(
      () => (this.opening ? [this.opening.given, cameraIn(this.opening)] : [this.view, cameraOf(map)]),
      () => this.followUrl(),
    );
    bindControls(
      (part, gesture) => this.change(part, gesture),
      (collection) => this.show(collection),
      () => map.panTo([this.view.lon, this.view.lat], { animate: false }),
    );
    byId('show-neighbors').onclick = () => showNeighbors(map, [this.view.lon, this.view.lat], this.neighbors);
    byId('show-all').onclick = () => this.current && showExtent(map, this.current);
    byId('enter-key').onclick = async () => {
      if (!(await askForKey())) return;
      // The key may show more of the same collection.
      this.clear();
      this.followUrl();
    };
    map.on('movestart', () => this.scene.regions.cancel());
    map.on('moveend', () => {
      if (this.tileSet) this.scene.regions.update(this.view);
      this.history.save();
    });
  }

  start(): void {
    this.followUrl();
    const poll = () => document.hidden || this.listing.refresh();
    setInterval(poll, POLL_MS);
    document.addEventListener('visibilitychange', poll);
  }

  /** Opens a collection whole, with the same settings for the vote. */
  show(collection: string): void {
    const { k, weights, regions } = this.view;
    const next = this.collections.find(({ id }) => id === collection);
    // What a file that was just uploaded holds is not known yet.
    const isAlike = next !== undefined && hasMostlyShapes(next) === hasMostlyShapes(this.current);
    this.history.step();
    this.open({ given: isAlike ? { collection, k, weights, regions } : { collection, weights }, frame: 'all' });
  }

  private get current(): Description | undefined {
    return this.collections.find(({ id }) => id === this.view.collection);
  }

  private followUrl(): void {
    const { given, camera } = readUrl();
    this.open({ given, frame: camera ?? 'neighbors' });
  }

  private open(opening: Opening): void {
    const { collection, label } = opening.given;
    this.opening = opening;
    this.tileSet = undefined;
    for (const task of [this.places, this.answer]) task.stop();
    this.watch.follow(undefined);
    this.scene.regions.cancel();
    if (collection !== this.view.collection || label !== this.view.label) this.clear();
    this.listing.restart();
  }

  private clear(): void {
    this.neighbors = [];
    this.scene.clear();
    this.probability.clear();
  }

  private change(part: Partial<View>, gesture?: Gesture): void {
    const before = this.view;
    const isSame = Object.entries(part).every(([name, value]) => before[name as keyof View] === value);
    if (!isSame) this.history.step(gesture);
    this.view = { ...before, ...part };
    if (part.lat !== undefined) showPlace(this.view);
    if (this.opening) return void Object.assign(this.opening.given, part);
    if (isSame) return;
    if (this.view.label !== before.label) this.clear();
    this.scene.probe.place(this.view);
    if (this.view.label !== before.label || this.view.filter !== before.filter) {
      showChoices(this.collections, this.view);
      this.reload();
    } else if (this.tileSet) {
      this.answer.request();
      if (part.lat === undefined) this.scene.regions.update(this.view);
    }
  }

  /** For another collection, label or filter. */
  private reload(): void {
    this.tileSet = undefined;
    this.answer.stop();
    this.scene.regions.cancel();
    this.places.restart();
  }

  /** Reads the list of collections, and then looks after the one in view. */
  private async list(options: RunOptions): Promise<void> {
    this.collections = (await api.json<{ collections: Description[] }>('collections', options)).collections;
    if (this.opening) return this.tryOpening(this.opening, options);
    const { current, view } = this;
    showChoices(this.collections, view);
    if (current === undefined || current.dimensions !== undefined) {
      const { lat, lon, label, ...given } = view;
      return this.open({ given, frame: 'all' });
    }
    this.watch.follow(this.watchedPath(current));
    if (!this.watch.isLive || current.count > MOST_WATCHED) this.places.refresh();
    this.showFences();
  }

  private async tryOpening({ given, frame }: Opening, options: RunOptions): Promise<void> {
    const { collections, map } = this;
    const mapped = collections.filter(({ dimensions }) => dimensions === undefined);
    given.collection ||= (mapped.find(({ count }) => count > 0) ?? collections[0])?.id;
    const found = collections.find(({ id }) => id === given.collection);
    const before = this.view;
    this.view = { ...firstViewOf(found), ...given, collection: given.collection ?? '' };
    showChoices(collections, this.view);
    // What the user is typing stays, unless the user asked for this view.
    fillControls(this.view, options.isBackground ? before : undefined);
    if (found === undefined || found.dimensions !== undefined || found.count === 0) {
      this.clear();
      return setRemark(whyNoMap(this.view.collection, found));
    }
    if (given.lat === undefined) {
      const place = await openingPlace(found, this.view, options);
      this.view = { ...this.view, ...place, ...given };
    }
    if (typeof frame === 'string') showExtent(map, found);
    else map.jumpTo({ zoom: frame[0], center: [frame[2], frame[1]] });
    // A failure here is met again, and reported, once the view is open.
    if (frame === 'neighbors') await this.ask(options).catch(() => {});
    options.signal.throwIfAborted();
    if (frame === 'neighbors' && this.neighbors.length > 0)
      showNeighbors(map, [this.view.lon, this.view.lat], this.neighbors, OPENING_MARGIN);
    this.opening = undefined;
    this.scene.probe.place(this.view);
    showPlace(this.view);
    this.history.save();
    this.reload();
    this.watch.follow(this.watchedPath(found));
  }

  /** All of a small collection, or else what is in view. Shapes are too large to send whole, and are left to the poll. */
  private watchedPath({ id, writable, shapes, count }: Description): string | undefined {
    if (!writable || shapes > 0) return undefined;
    const bbox = count > MOST_WATCHED ? boxOf(this.map).join() : undefined;
    return pathOf(id, 'items', { bbox, limit: MOST_WATCHED });
  }

  private showFences(): void {
    if (this.current?.writable) this.scene.fences.show(this.view.collection, this.collections);
  }

  /** Reads the TileJSON, and draws everything again if its revision is new. */
  private async load(options: RunOptions): Promise<void> {
    const { collection, label, filter } = this.view;
    const tileSet = await api.json<TileSet>(pathOf(collection, 'tiles', { label, filter }), options).catch((error) => {
      const isFilterRefused = error instanceof ApiError && error.problem.status === 400 && filter !== '';
      if (!options.signal.aborted) complain('filter', isFilterRefused ? messageOf(error) : '');
      throw error;
    });
    const { scene, view, current, tileSet: before } = this;
    complain('filter', '');
    if (tileSet.legend.count > 0) setRemark(this.caveat);
    else setRemark(filter && current?.count ? whyNoMatch(filter, current) : whyNoMap(collection, current));
    if (tileSet.revision === before?.revision) return;
    this.tileSet = tileSet;
    scene.points.show(view, tileSet);
    this.showFences();
    if (before) {
      scene.regions.refresh();
      this.answer.refresh();
    } else {
      scene.regions.update(view);
      this.answer.request();
    }
  }

  private async ask(options: RunOptions): Promise<void> {
    const { view } = this;
    const response = await api.fetch(questionPath(view), options);
    const body = parseSpelled<Answer & { features?: Neighbor[] }>(await response.text());
    this.neighbors = body.features ?? body.neighbors;
    this.scene.show({ ...body, neighbors: this.neighbors }, view);
    byId('curl').textContent = curlLine(view, 'Authorization' in credentialsFor(`${ROOT}collections`));
    const canLearn = (this.tileSet?.legend.count ?? 0) >= FEWEST_PLACES && !hasMostlyShapes(this.current);
    if (canLearn && body.label != null) this.probability.show(view, body);
    else this.probability.clear();
  }
}

const cameraIn = ({ frame }: Opening) => (typeof frame === 'string' ? undefined : frame);
