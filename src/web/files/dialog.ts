// One file: how it is read, shown on a map, and then what is done with it.
import { ApiError } from '../api.ts';
import { element } from '../dom.ts';
import { pathsOf } from '../geometry.ts';
import { Collecting } from './collect.ts';
import { Labeling } from './label.ts';
import { PreviewMap } from './map.ts';
import { button, type FilesHost, isDoubleClick, showModal } from './parts.ts';
import { Reading } from './reading.ts';
import { contentsOf, fileReport } from './report.ts';
import { type Choices, type Preview, previewFile, statusOf } from './service.ts';
import { whereabouts } from './whereabouts.ts';

const part = (className: string, ...children: HTMLElement[]) => element('div', { className }, ...children);
const progress = (doing: string) => [element('progress', { ariaLabel: doing }), doing];

export class FileDialog {
  private readonly closing = new AbortController();
  private readonly map = new PreviewMap();
  private readonly reading = new Reading((wait, hasNewColumns) => {
    if (hasNewColumns) this.collecting.forgetColumns();
    this.read(wait);
  });
  private readonly collecting: Collecting;
  private readonly labeling: Labeling;
  private purpose: Collecting | Labeling;

  /** `unseen` is a file that may be sound, but that this caller may not preview. It can still be sent. */
  private state: 'reading' | 'shown' | 'refused' | 'unseen' = 'reading';
  private preview?: Preview;
  private previewing = new AbortController();
  /** Set while the file is stored or labeled. */
  private working?: AbortController;

  private readonly caption = element('p', { className: 'caption', role: 'status' });
  private readonly error = element('div', { className: 'error', role: 'alert' });
  private readonly report = part('stack report');
  private readonly controls = element('fieldset', { className: 'stack' });
  private readonly status = element('div', { className: 'outcome', role: 'status' });
  private readonly submit = element('button', { type: 'submit', className: 'primary' });
  private readonly cancel = button('Cancel', (event) => isDoubleClick(event) || this.back());
  private readonly dialog = element('dialog', { className: 'file' });

  constructor(
    private readonly file: File,
    host: FilesHost,
  ) {
    this.collecting = new Collecting(file, host, (needsPreview) => (needsPreview ? this.read() : this.render()));
    this.labeling = new Labeling(file, host.current(), this.closing.signal);
    this.purpose = this.collecting;
    const { collecting, labeling, dialog } = this;
    const purposes = element('div', { className: 'purposes', role: 'radiogroup', ariaLabel: 'What to do with it' });
    purposes.append(this.choice(collecting), this.choice(labeling));
    this.controls.append(
      purposes,
      collecting.node,
      labeling.node,
      element('h3', {}, 'Where its rows are'),
      this.reading.node,
    );
    const title = element('h2', { className: 'clipped' }, file.name);
    const side = part('side stack', this.error, this.controls, this.report);
    const footer = element('footer', {}, part('notes', this.status, collecting.footnote), this.cancel, this.submit);
    const form = element('form', {}, title, side, footer, part('view', this.map.node, this.caption));
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.run();
    };
    dialog.append(form);
    dialog.onclose = () => {
      // A page can't count on refusing Escape, so the dialog comes back to say how the work ended.
      if (this.working) dialog.showModal();
      this.back();
    };
    showModal(dialog, title);
    this.map.open(this.closing.signal);
    this.read();
    void collecting.listCollections();
  }

  get isBusy(): boolean {
    return this.working !== undefined && this.dialog.isConnected;
  }

  close(): void {
    this.dialog.onclose = null;
    this.previewing.abort();
    this.closing.abort();
    this.dialog.close();
    this.dialog.remove();
  }

  /** Cancels the work under way. If the server is slow to say how that ended, asking again leaves it to the page. */
  private back(): void {
    if (this.working?.signal.aborted === false) {
      this.status.replaceChildren(...progress('Cancelling…'));
      this.working.abort();
      this.cancel.focus();
    } else this.close();
  }

  private choice(purpose: Collecting | Labeling): HTMLElement {
    const onchange = () => {
      this.purpose = purpose;
      this.status.replaceChildren();
      if (this.state === 'shown') this.error.replaceChildren();
      this.render();
    };
    const input = element('input', { type: 'radio', name: 'purpose', checked: purpose === this.purpose, onchange });
    return element('label', { className: 'check' }, input, purpose.title);
  }

  /** Overtakes any earlier reading. */
  private read(wait = 0): void {
    this.previewing.abort();
    this.previewing = new AbortController();
    const { signal } = this.previewing;
    this.state = 'reading';
    this.status.replaceChildren();
    this.caption.replaceChildren(...progress('Reading the file…'));
    this.render();
    const label = this.collecting.wantedLabel;
    const parameters = { ...this.reading.parameters, ...(label && { label }) };
    setTimeout(() => {
      previewFile(this.file, parameters, signal).then(
        (preview) => signal.aborted || this.showPreview(preview, signal),
        (error) => signal.aborted || this.showRefusal(error),
      );
    }, wait);
  }

  private showPreview(preview: Preview, signal: AbortSignal): void {
    const { report, sample } = preview;
    this.state = 'shown';
    this.preview = preview;
    this.error.replaceChildren();
    this.report.replaceChildren(...fileReport(report));
    this.reading.show(preview);
    const contents = element('b', {}, contentsOf(report));
    const where = element('span');
    const isSample = sample.features.length < report.points + report.shapes;
    this.caption.replaceChildren(contents, where, isSample ? '. The map shows a sample' : '');
    const positions = sample.features.map(({ geometry }) => pathsOf(geometry)[0][0]);
    if (positions.length > 0) {
      whereabouts(positions).then(
        (words) => signal.aborted || where.append(` ${words}`),
        () => {},
      );
    }
    this.collecting.show(preview);
    this.labeling.show(preview);
    this.render();
  }

  private showRefusal(error: Error): void {
    const status = statusOf(error);
    this.state = status === 401 || status === 403 || status === 413 ? 'unseen' : 'refused';
    this.preview = undefined;
    this.report.replaceChildren();
    this.caption.replaceChildren('No places to show');
    if (error instanceof ApiError) this.reading.show(error.problem as Choices, error.problem.option);
    this.showError(error, ...(status === 400 || status === 413 ? [] : [button('Try again', () => this.read())]));
    this.render();
  }

  private showError(error: Error, ...actions: HTMLElement[]): void {
    if (error instanceof ApiError) actions.push(...this.reading.confirmation(error.problem.option));
    this.error.replaceChildren(element('p', {}, error.message), ...actions);
    this.error.scrollIntoView({ block: 'nearest' });
  }

  private async run(): Promise<void> {
    const { purpose } = this;
    this.working = new AbortController();
    this.error.replaceChildren();
    this.status.replaceChildren(...progress(purpose.doing));
    this.render();
    this.cancel.focus();
    try {
      const outcome = await purpose.run(this.reading.parameters, this.working.signal);
      if (outcome === undefined) return this.close();
      this.status.replaceChildren(element('div', {}, ...outcome));
    } catch (error) {
      this.status.replaceChildren();
      this.showError(error as Error);
    } finally {
      this.working = undefined;
    }
    this.render();
  }

  private render(): void {
    const { collecting, labeling, purpose, state, isBusy } = this;
    collecting.node.hidden = collecting.footnote.hidden = purpose !== collecting;
    labeling.node.hidden = purpose !== labeling;
    this.controls.disabled = collecting.footnote.inert = isBusy;
    this.dialog.dataset.state = state;
    this.submit.textContent = purpose.action;
    this.submit.disabled = isBusy || !purpose.isReady || state === 'reading' || state === 'refused';
    this.cancel.textContent = isBusy || !this.status.hasChildNodes() ? 'Cancel' : 'Close';
    if (state !== 'reading') this.map.draw(this.preview, purpose === collecting && collecting.isLabeled);
  }
}
