// The way in for files, dropped anywhere on the page or picked, and the way out for a collection.
import { element } from '../dom.ts';
import { bundle } from './bundle.ts';
import { FileDialog } from './dialog.ts';
import { button, type FilesHost } from './parts.ts';
import { askToRemove } from './remove.ts';
import './files.css';

const HINT = 'Or drop one anywhere: CSV, Excel, GeoJSON, a shapefile, GeoPackage, KML, GPX, Parquet and more.';

export function mountFiles(container: HTMLElement, page: Omit<FilesHost, 'tell'>): void {
  const line = element('p', { className: 'muted', role: 'status' }, HINT);
  const tell = (text: string, className = '') => void Object.assign(line, { textContent: text, className });
  const host = { ...page, tell };
  function attempt(work: Promise<void>): void {
    tell(HINT, 'muted');
    work.catch((error) => {
      tell(error.message, 'error');
      line.scrollIntoView({ block: 'nearest' });
    });
  }

  let dialog: FileDialog | undefined;
  function take(files: FileList | null): void {
    if (!files?.length || dialog?.isBusy) return;
    dialog?.close();
    attempt(
      bundle([...files]).then((file) => {
        dialog = new FileDialog(file, host);
      }),
    );
  }

  const picker = element('input', { type: 'file', multiple: true, hidden: true });
  picker.onchange = () => {
    take(picker.files);
    // Otherwise picking the same file again would be no change.
    picker.value = '';
  };
  const remove = button('Remove…', () => attempt(askToRemove(host)));
  Object.assign(remove, { id: 'remove', ariaLabel: 'Remove this collection', hidden: true });
  const buttons = element(
    'span',
    {},
    button('Choose a file', () => picker.click()),
    ' ',
    remove,
  );
  container.append(element('h2', {}, 'Your own data', buttons), line, picker);

  const veil = element('div', { className: 'drop-veil', hidden: true }, 'Drop the file to map it or label it');
  document.body.append(veil);
  // Entering a child comes before leaving its parent, so the drag has left the page when the two are level.
  let depth = 0;
  for (const type of ['dragenter', 'dragover', 'dragleave', 'drop'] as const) {
    window.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (dialog?.isBusy) event.dataTransfer.dropEffect = 'none';
      if (type === 'dragenter') depth++;
      else if (type !== 'dragover') depth = type === 'drop' ? 0 : Math.max(0, depth - 1);
      veil.hidden = depth === 0;
      if (type === 'drop') take(event.dataTransfer.files);
    });
  }
}
