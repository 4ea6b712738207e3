// One use of a file: to make a collection of it, or to replace one.
import { counted } from '../../core/counts.ts';
import type { Description } from '../answers.ts';
import { api, type Query } from '../api.ts';
import { element } from '../dom.ts';
import { stemOf } from './bundle.ts';
import { type Choice, checkbox, type FilesHost, field, isDoubleClick, offer, pairs, select } from './parts.ts';
import { type Preview, statusOf, storeFile } from './service.ts';

const NO_LABEL: Choice = ['', 'None'];

const collectionName = (file: File) =>
  stemOf(file)
    .replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-')
    .replace(/^[\p{M}.-]+|-+$/gu, '')
    .slice(0, 100) || 'places';

export class Collecting {
  readonly title = 'Make it a collection';
  readonly doing = 'Storing the file…';
  private readonly name = element('input', { spellcheck: false, autocapitalize: 'off' });
  private readonly label = select(NO_LABEL);
  private readonly warning = element('span');
  private readonly consent = checkbox(this.warning);
  private readonly refusal = element('p', { className: 'error' });
  readonly node = pairs(field('Name', this.name), field('Label column', this.label));
  /** It stands beside the button that it unlocks. */
  readonly footnote = element('div', { className: 'danger' }, this.consent.node, this.refusal);
  private collections: (Description & { writable?: boolean })[] = [];
  private columns: string[] = [];
  /** Empty for none, and undefined until the user picks. */
  private picked?: string;

  /** `changed` is told whether the file has to be read again. */
  constructor(
    private readonly file: File,
    private readonly host: FilesHost,
    private readonly changed: (needsPreview: boolean) => void,
  ) {
    this.name.value = collectionName(file);
    this.name.oninput = () => this.retarget();
    this.consent.node.onclick = (event) => void (isDoubleClick(event) && event.preventDefault());
    this.consent.input.onchange = () => changed(false);
    this.label.oninput = () => {
      this.picked = this.label.value;
      changed(Boolean(this.picked));
    };
    this.consent.node.hidden = true;
  }

  get action(): string {
    return this.existing ? 'Replace collection' : 'Make collection';
  }

  get isReady(): boolean {
    return this.refusal.textContent === '' && (!this.existing || this.consent.input.checked);
  }

  get isLabeled(): boolean {
    return this.picked !== '';
  }

  /** The label to preview, if it is not left to the server. A collection that is replaced keeps its own. */
  get wantedLabel(): string | undefined {
    return (this.picked ?? this.columns.find((column) => column === this.existing?.label)) || undefined;
  }

  private get target(): string {
    return this.name.value.trim();
  }

  private get existing() {
    return this.collections.find(({ id }) => id === this.target);
  }

  /** Never fails: a name that is taken is refused by the server too. */
  async listCollections(): Promise<void> {
    const listed = await api
      .json<{ collections: Description[] }>('collections', { isBackground: true })
      .catch(() => {});
    this.collections = listed?.collections ?? [];
    this.retarget();
  }

  forgetColumns(): void {
    this.picked = undefined;
    this.columns = [];
    offer(this.label, [NO_LABEL]);
  }

  show({ report, label = '' }: Preview): void {
    const names = report.columns.filter(({ role }) => role === undefined).map(({ name }) => name);
    this.columns = [...new Set([...names, label])].filter(Boolean);
    offer(this.label, [NO_LABEL, ...this.columns.map((name): Choice => [name])], this.picked ?? label);
    if (this.isLabelBehind) this.changed(true);
  }

  /** Gives what to say if the dialog should stay open. */
  async run(reading: Query, cancel: AbortSignal): Promise<string[] | undefined> {
    const { target, existing, host } = this;
    // With no preview there was no label to see, so the server chooses.
    const label = this.label.value;
    const query = { ...reading, label, unlabeled: label || this.columns.length === 0 ? undefined : 'true' };
    const stored = await storeFile(this.file, target, query, existing !== undefined, cancel).catch(async (error) => {
      if (statusOf(error) === 405)
        throw new Error('This server keeps no collections of its own, so it stores nothing.');
      if (statusOf(error) === 0) throw new Error(`${error.message} The file may or may not have been stored.`);
      if (statusOf(error) !== 412) throw error;
      await this.listCollections();
      throw new Error(`A collection “${target}” has just been made. Nothing was stored.`);
    });
    const late = cancel.aborted ? 'It was too late to cancel: the file was stored. ' : '';
    const news = stored
      ? `${late}“${target}” ${existing ? 'now ' : ''}has ${counted(stored.count, 'place')}.`
      : `Cancelled. ${existing ? `“${target}” is as it was` : 'Nothing was stored'}.`;
    if (stored) host.show(target);
    host.tell(news);
    if (!cancel.aborted) return undefined;
    // Another try takes another yes.
    await this.listCollections();
    return [news];
  }

  private get isLabelBehind(): boolean {
    return this.wantedLabel !== undefined && this.wantedLabel !== this.label.value;
  }

  /** A yes holds for one name and one count only. */
  private retarget(): void {
    const { existing, target } = this;
    this.consent.input.checked = false;
    this.warning.textContent = `Delete the ${counted(existing?.count ?? 0, 'place')} now in “${target}”, and store this file instead`;
    // A URL can't carry these as a name.
    if (/^\.{0,2}$/.test(target)) this.refusal.textContent = 'Start the name with a letter or a digit.';
    else if (existing?.writable === false) this.refusal.textContent = `“${target}” is read-only. Choose another name.`;
    else this.refusal.textContent = '';
    this.consent.node.hidden = !existing || this.refusal.textContent !== '';
    this.changed(this.isLabelBehind);
  }
}
