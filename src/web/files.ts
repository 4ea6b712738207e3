// The way in for files: dropped anywhere on the page, or picked.
import { element } from './dom.ts';
import { FileDialog, type FilesHost } from './files-dialog.ts';
import './files.css';

export function mountFiles(container: HTMLElement, host: FilesHost): void {
  let dialog: FileDialog | undefined;
  const refusal = element('p', { className: 'error', role: 'alert' });
  function take(files: FileList | null | undefined): void {
    if (!files?.length || dialog?.isBusy) return;
    refusal.textContent = files.length > 1 ? "Drop one file at a time. Zip a shapefile's files together." : '';
    if (files.length > 1) return void refusal.scrollIntoView({ block: 'nearest' });
    dialog?.close();
    dialog = new FileDialog(files[0], host);
  }

  const picker = element('input', { type: 'file', hidden: true });
  picker.onchange = () => {
    take(picker.files);
    // Otherwise picking the same file again would be no change.
    picker.value = '';
  };
  container.append(
    element(
      'h2',
      {},
      'Your own data',
      element('button', { type: 'button', onclick: () => picker.click() }, 'Choose a file'),
    ),
    element(
      'p',
      { className: 'muted' },
      'Or drop one anywhere: CSV, Excel, GeoJSON, JSON, Parquet, a zipped shapefile, GeoPackage, KML or GPX.',
    ),
    refusal,
    picker,
  );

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
