// The other use of a file: to get its rows back with the label that the map's question gives each.
import type { Query } from '../api.ts';
import { element } from '../dom.ts';
import type { View } from '../view.ts';
import { stemOf } from './bundle.ts';
import { type Choice, checkbox, field, offer, pairs } from './parts.ts';
import { answerNotes, answerReport } from './report.ts';
import { labelFile, type Preview } from './service.ts';

const FORMATS: Choice[] = [
  ['csv', 'CSV'],
  ['xlsx', 'Excel'],
  ['geojson', 'GeoJSON'],
  ['parquet', 'GeoParquet'],
  ['json', 'JSON'],
];

export class Labeling {
  readonly title = 'Label these locations';
  readonly action = 'Label and download';
  readonly doing = 'Labeling the file…';
  readonly isReady: boolean;
  readonly node: HTMLElement;
  private readonly format = element('select');
  private readonly probability = checkbox('Add the probability that each is right');

  constructor(
    private readonly file: File,
    private readonly view: View,
    private readonly closing: AbortSignal,
  ) {
    const { collection, label, k, filter, maxDistance } = view;
    this.isReady = Boolean(collection && label);
    offer(this.format, FORMATS, /\.xlsx$/i.test(file.name) ? 'xlsx' : 'csv');
    const limits = `${filter ? ' that pass the filter' : ''}${maxDistance === undefined ? '' : ', within the range'}`;
    const meaning = this.isReady
      ? `Get it back with the “${label}” of each row, voted by the ${k} nearest in “${collection}”${limits}.`
      : 'First show a collection that has a label.';
    const choices = pairs(field('Download as', this.format), this.probability.node);
    choices.hidden = !this.isReady;
    this.node = element('div', { className: 'stack' }, element('p', { className: 'muted' }, meaning), choices);
  }

  /** Probabilities are learned for points only. */
  show({ report }: Preview): void {
    this.probability.node.hidden = report.shapes > report.points;
    if (this.probability.node.hidden) this.probability.input.checked = false;
  }

  /** Gives what to say. */
  async run(reading: Query, cancel: AbortSignal): Promise<(string | HTMLElement)[]> {
    const { collection, label, k, weights, maxDistance, filter } = this.view;
    const format = this.format.value;
    const uncertainty = this.probability.input.checked ? 'true' : undefined;
    const optionNames = `${reading.optionNames}&uncertainty=Add the probability&filter=Filter`;
    const query = { ...reading, optionNames, label, k, weights, maxDistance, filter, format, uncertainty };
    const answer = await labelFile(this.file, collection, query, cancel).catch((error) => {
      if (!cancel.aborted) throw error;
    });
    if (!answer) return ['Cancelled.'];
    const href = URL.createObjectURL(answer.labeled);
    this.closing.addEventListener('abort', () => URL.revokeObjectURL(href));
    const download = `${stemOf(this.file)}-labeled.${format}`;
    const link = element('a', { href, download }, `Download ${download} again`);
    link.click();
    return [`${answerReport(answer.report)} `, link, answerNotes(answer.report)];
  }
}
