// All that shows an answer or a label's color, kept in step: the map's layers, the legend and the results.
import type { MapLibreMap } from 'maplibre-gl';
import { type Adjacency, adjacencyOf } from './adjacency.ts';
import type { Answer } from './answers.ts';
import { paintOutline } from './basemap.ts';
import { byId } from './dom.ts';
import { Fences } from './fences.ts';
import type { Gesture } from './history.ts';
import { showLegend } from './legend.ts';
import { pinOf } from './neighbors.ts';
import { Palette } from './palette.ts';
import { Points } from './points.ts';
import { LINES, Probe } from './probe.ts';
import { Regions } from './regions.ts';
import { hideAnswer, showAnswer } from './results.ts';
import type { View } from './view.ts';

export class Scene {
  readonly probe: Probe;
  readonly points: Points;
  readonly regions: Regions;
  readonly fences: Fences;
  private readonly palette = new Palette();
  private shown?: { answer: Answer; view: View };
  /** The labels in view, the most prominent first. */
  private visible: string[] = [];
  private adjacency: Adjacency = new Map();

  constructor(map: MapLibreMap, onMove: (place: Partial<View>, gesture?: Gesture) => void) {
    this.probe = new Probe(map, onMove);
    this.points = new Points(map, this.palette, LINES, () => this.survey());
    this.fences = new Fences(map);
    this.regions = new Regions(map, this.palette, {
      onLabels: () => this.survey(),
      onBusy: (isBusy) => byId('shading').setAttribute('aria-busy', String(isBusy)),
    });
    // A phone's map has no room for these until they are asked for.
    for (const id of ['legend', 'fences']) byId<HTMLDetailsElement>(id).open = map.getContainer().clientWidth > 600;
    map.on('idle', () => this.survey());
    const dark = matchMedia('(prefers-color-scheme: dark)');
    this.palette.isDark = dark.matches;
    dark.onchange = () => {
      this.palette.isDark = dark.matches;
      paintOutline(map);
      this.fences.paint();
      this.recolor(true);
    };
  }

  show(answer: Answer, view: View): void {
    this.shown = { answer, view };
    if (!this.recolor()) this.drawAnswer();
  }

  /** For another collection or label, whose labels owe nothing to these. */
  clear(): void {
    this.shown = undefined;
    for (const part of [this.points, this.regions, this.fences, this.probe, this.palette]) part.clear();
    hideAnswer();
    this.survey();
  }

  private survey(): void {
    const { labels, spots } = this.points.inView();
    // By turns, a label with many points and one with a large region.
    const ranked = [labels, this.regions.areas.map(({ label }) => label)].flatMap((list) => [...list.entries()]);
    this.visible = [...new Set(ranked.sort((a, b) => a[0] - b[0]).map(([, label]) => label))];
    this.adjacency = adjacencyOf([...spots, ...this.regions.spots]);
    this.recolor();
  }

  /** Labels that vote come first, then those that fill the view. True if all was drawn again. */
  private recolor(isForced = false): boolean {
    const { palette, points, regions, shown, visible } = this;
    const voting = shown?.answer.votes?.map(({ label }) => label) ?? [];
    const isChanged = palette.assign(voting, visible, this.adjacency) || isForced;
    showLegend(shown?.view.label ?? 'Labels', visible, palette, (label) => points.spotlight(label));
    if (!isChanged) return false;
    points.paint();
    regions.paint();
    this.drawAnswer();
    return true;
  }

  private drawAnswer(): void {
    if (!this.shown) return;
    const { answer, view } = this.shown;
    showAnswer(answer, view, this.palette);
    this.probe.connect([view.lon, view.lat], answer.neighbors, (item, at) => pinOf(item, at, this.palette));
  }
}
