// One file, from the choice of what to do with it to the report of what was done.
import { type Api, ApiError, pathOf, type Query } from './api.ts';
import { element } from './dom.ts';
import { field, readingChoices, select } from './files-reading.ts';
import { answerReport, count, type FileReport, fileReport } from './files-report.ts';

export interface FilesHost {
  api: Api;
  /** The question that the map is asking. */
  current(): {
    collection?: string;
    label?: string;
    k?: number;
    weights?: string;
    maxDistance?: number;
    filter?: string;
  };
  show(collection: string): void;
}

interface Created {
  collection: { id: string; label?: string; properties: { name: string }[] };
  report: FileReport;
}

const AS_FILE = { 'Content-Type': 'application/octet-stream' };
const FORMATS = [
  ['csv', 'CSV'],
  ['xlsx', 'Excel'],
  ['geojson', 'GeoJSON'],
  ['parquet', 'GeoParquet'],
  ['json', 'JSON'],
];

const stemOf = ({ name }: File) => name.replace(/(\.\w+)?(\.gz)?$/i, '');
const collectionName = (file: File) =>
  stemOf(file)
    .replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-')
    .replace(/^[\p{M}.-]+|-+$/gu, '')
    .slice(0, 100) || 'places';

const button = (text: string, onclick: () => void, className = '') =>
  element('button', { type: 'button', className, onclick }, text);

function choice(title: string, meaning: string) {
  const input = element('input', { type: 'radio', name: 'purpose' });
  const words = element('span', {}, element('b', {}, title), meaning);
  return { input, node: element('label', { className: 'choice' }, input, words) };
}

export class FileDialog {
  isBusy = false;
  private readonly closing = new AbortController();
  private readonly reading = readingChoices();
  private readonly title = element('h2', { id: 'file-title' });
  private readonly body = element('fieldset');
  private readonly error = element('p', { className: 'error', role: 'alert' });
  private readonly status = element('p', { className: 'muted', role: 'status' });
  private readonly footer = element('footer');
  private readonly form = element('form', {}, this.title, this.error, this.body, this.status, this.footer);
  private readonly dialog = element('dialog', { className: 'file' }, this.form);
  private readonly submit = element('button', { type: 'submit', className: 'primary' });
  private readonly cancel = button('Cancel', () => this.close());

  constructor(
    private readonly file: File,
    private readonly host: FilesHost,
  ) {
    this.dialog.setAttribute('aria-labelledby', this.title.id);
    this.dialog.onclose = () => {
      this.closing.abort();
      this.dialog.remove();
    };
    this.askPurpose();
    document.body.append(this.dialog);
    this.dialog.showModal();
  }

  close(): void {
    this.dialog.close();
  }

  private askPurpose(): void {
    const question = this.host.current();
    const { collection, label, k, filter, maxDistance } = question;
    const limits = `${filter ? ' that pass the filter' : ''}${maxDistance === undefined ? '' : ', within the range'}`;
    const make = choice('Make it a collection', 'Put its places on the map, to search and vote.');
    const answer = choice(
      'Label these locations',
      collection && label
        ? `Get it back with the “${label}” of each row, voted by the ${k} nearest in ${collection}${limits}.`
        : 'First show a collection that has a label.',
    );
    make.input.checked = true;
    answer.input.disabled = !(collection && label);
    const name = element('input', { value: collectionName(this.file), required: true, spellcheck: false });
    const format = select(FORMATS);
    const [named, formatted] = [field('Name', name), field('Download as', format)];

    // Any change also withdraws an offer to replace, which was made for one name only.
    const update = () => {
      named.hidden = name.disabled = !make.input.checked;
      formatted.hidden = make.input.checked;
      this.submit.textContent = make.input.checked ? 'Make collection' : 'Label and download';
      if (!this.submit.isConnected) this.error.textContent = '';
      this.footer.replaceChildren(this.cancel, this.submit);
    };
    update();
    this.form.oninput = update;
    this.form.onsubmit = (event) => {
      event.preventDefault();
      void this.attempt(() =>
        make.input.checked ? this.collect(name.value.trim()) : this.label(question, format.value),
      );
    };
    this.title.textContent = this.file.name;
    this.body.append(make.node, answer.node, named, formatted, ...this.reading.nodes);
  }

  private async attempt(work: () => Promise<void>, doing = 'Sending and reading the file…'): Promise<void> {
    if (this.isBusy) return;
    const focused = document.activeElement as HTMLElement;
    this.error.textContent = '';
    const progress = element('span', { className: 'busy' }, element('progress', { ariaLabel: doing }), doing);
    this.status.replaceChildren(progress);
    this.isBusy = this.body.disabled = this.submit.disabled = true;
    const error = await work().catch((error: Error) => error);
    this.isBusy = this.body.disabled = this.submit.disabled = false;
    progress.remove();
    if (this.closing.signal.aborted) return;
    if (!this.dialog.contains(document.activeElement)) focused.focus();
    if (!error) return;
    this.error.textContent = error.message;
    if (!(error instanceof ApiError)) return;
    if (error.problem.columns) this.reading.offer(error.problem.columns);
    this.reading.reveal(error.problem.option);
  }

  private async send(method: string, collection: string, route: string, query: Query, headers = {}) {
    const { file } = this;
    // `fetch` would report this as a server that doesn't answer.
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error('This is a folder, or a file that has changed since it was chosen. Choose the file again.');
      });
    const path = pathOf(collection, route, { filename: file.name, ...this.reading.values(), ...query });
    const { signal } = this.closing;
    return this.host.api.fetch(path, { method, body: file, headers: { ...AS_FILE, ...headers }, signal });
  }

  private async collect(name: string, mayReplace = false): Promise<void> {
    // A URL can't carry these as a name.
    if (/^\.{0,2}$/.test(name)) throw new Error('Start the name with a letter or a digit.');
    this.footer.replaceChildren(this.cancel, this.submit);
    try {
      const response = await (mayReplace
        ? this.send('PUT', name, 'file', { replace: 'true' })
        : this.send('PUT', name, 'file', {}, { 'If-None-Match': '*' }));
      this.showCreated(await response.json());
    } catch (error) {
      const status = error instanceof ApiError && error.problem.status;
      if (status === 405) throw new Error(`"${name}" can't be written on this server. Choose another name.`);
      if (status !== 412) throw error;
      this.error.textContent = `There is already a collection "${name}". Change the name, or replace all its items.`;
      const replace = button('Replace it', () => void this.attempt(() => this.collect(name, true)), 'danger');
      this.footer.replaceChildren(this.cancel, replace);
      this.cancel.focus();
    }
  }

  private showCreated({ collection, report }: Created): void {
    const { api, show } = this.host;
    const { id, properties } = collection;
    let saved = collection.label ?? '';
    const names = new Set([...properties.map(({ name }) => name), saved].filter(Boolean));
    const label = select([['', 'None'], ...Array.from(names, (name) => [name])]);
    label.value = saved;
    async function save(): Promise<void> {
      const body = JSON.stringify({ label: label.value || null });
      const headers = { 'Content-Type': 'application/json' };
      try {
        await api.fetch(`collections/${encodeURIComponent(id)}`, { method: 'PUT', headers, body });
        saved = label.value;
        show(id);
      } finally {
        label.value = saved;
      }
    }
    label.onchange = () => void this.attempt(save, 'Saving…');
    show(id);
    this.finish(`${id} has ${count(report.points + report.shapes, 'place')}`, [
      field('Label column', label),
      ...fileReport(report),
    ]);
  }

  private async label({ collection = '', ...asked }: ReturnType<FilesHost['current']>, format: string): Promise<void> {
    const { label, k, weights, maxDistance, filter } = asked;
    const query = { label, k, weights, maxDistance, filter, format };
    const response = await this.send('POST', collection, 'classify/file', query);
    const report = JSON.parse(decodeURIComponent(response.headers.get('Nearmost-Report') as string));
    const href = URL.createObjectURL(await response.blob());
    this.closing.signal.addEventListener('abort', () => URL.revokeObjectURL(href));
    const download = `${stemOf(this.file)}-labeled.${format}`;
    const link = element('a', { href, download }, `Download ${download} again`);
    this.finish(`${this.file.name} is labeled`, [...answerReport(report), link]);
    link.click();
  }

  private finish(title: string, parts: HTMLElement[]): void {
    const done = button('Done', () => this.close(), 'primary');
    this.form.oninput = null;
    this.title.textContent = title;
    this.body.replaceChildren(...parts);
    this.footer.replaceChildren(done);
    done.focus();
  }
}
