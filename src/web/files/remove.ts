// Removes the collection that the map shows, after a yes that names what goes.
import { counted } from '../../core/counts.ts';
import type { Description } from '../answers.ts';
import { api } from '../api.ts';
import { element } from '../dom.ts';
import { button, type FilesHost, isDoubleClick, showModal } from './parts.ts';

export async function askToRemove(host: FilesHost): Promise<void> {
  const { collections } = await api.json<{ collections: Description[] }>('collections');
  const found = collections.find(({ id }) => id === host.current().collection);
  if (!found) throw new Error('No collection is shown.');
  const { id, count } = found;

  const places = counted(count, 'place');
  const title = element('h2', {}, `Remove “${id}”?`);
  const error = element('p', { className: 'error', role: 'alert' });
  const keep = button('Keep it', (event) => isDoubleClick(event) || dialog.close());
  const confirm = button(`Remove ${places}`, (event) => isDoubleClick(event) || remove(), 'danger');
  const warning = element('p', {}, `This deletes its ${places} and any fences, for everyone. It can't be undone.`);
  const form = element('form', {}, title, warning, error, element('footer', {}, keep, confirm));
  const dialog = element('dialog', { className: 'removal', onclose: () => dialog.remove() }, form);
  async function remove(): Promise<void> {
    keep.disabled = confirm.disabled = true;
    try {
      await api.fetch(`collections/${encodeURIComponent(id)}`, { method: 'DELETE' });
      dialog.close();
      host.show(collections.find((other) => other !== found && other.dimensions === undefined)?.id ?? '');
      host.tell(`Removed “${id}”.`);
    } catch (failure) {
      error.textContent = (failure as Error).message;
      keep.disabled = confirm.disabled = false;
      keep.focus();
    }
  }
  showModal(dialog, title);
}
