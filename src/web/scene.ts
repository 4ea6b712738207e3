// All that shows an answer or a label's color, kept in step: the map's layers, the legend and the results.
import type { MapLibreMap } from 'maplibre-gl';
import type { Answer } from './answers.ts';
import { paintOutline } from './basemap.ts';
import { byId } from './dom.ts';
import { showLegend } from './legend.ts';
import { Palette } from './palette.ts';
import { Points } from './points.ts';
import { LINES, Probe } from './probe.ts';
import { Regions } from './regions.ts';
import { hideAnswer, pinOf, showAnswer } from './results.ts';
import type { View } from './view.ts';

export class Scene {
  readonly probe: Probe;
  readonly points: Points;
  readonly regions: Regions;
  private readonly palette = new Palette();
  private shown?: { answer: Answer; view: View };
  private inView: string[] = [];

  constructor(map: MapLibreMap, onMove: (place: Partial<View>) => void, onError: (error: unknown) => void) {
    this.probe = new Probe(map, onMove);
    this.points = new Points(map, this.palette, LINES);
    this.regions = new Regions(map, this.palette, {
      onLabels: () => this.recolor(),
      onBusy: (isBusy) => byId('shading').setAttribute('aria-busy', String(isBusy)),
      onError,
    });
    map.on('idle', () => {
      this.inView = this.points.labelsInView();
      this.recolor();
    });
    const dark = matchMedia('(prefers-color-scheme: dark)');
    this.palette.isDark = dark.matches;
    dark.onchange = () => {
      this.palette.isDark = dark.matches;
      paintOutline(map);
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
    this.inView = [];
    for (const part of [this.points, this.regions, this.probe, this.palette]) part.clear();
    hideAnswer();
    this.recolor();
  }

  /** Labels that vote come first, then those that fill the view. True if all was drawn again. */
  private recolor(isForced = false): boolean {
    const { palette, points, regions, shown } = this;
    const voting = shown?.answer.votes?.map(({ label }) => label) ?? [];
    // By turns, a label with many points and one with a large region.
    const ranked = [this.inView, regions.areas.map(({ label }) => label)].flatMap((labels) => [...labels.entries()]);
    const visible = [...new Set(ranked.sort((a, b) => a[0] - b[0]).map(([, label]) => label))];
    const isChanged = palette.assign([...voting, ...visible]) || isForced;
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
    this.probe.connect([view.lon, view.lat], answer.neighbors, (item, at) => pinOf(item, at, view, this.palette));
  }
}
