// The map page. It uses nothing but the public API, so it is also an example of a map app.
import 'maplibre-gl/dist/maplibre-gl.css';
import './base.css';
import './layout.css';
import './map.css';
import { App } from './app.ts';
import { loadBasemap } from './basemap.ts';
import { byId } from './dom.ts';
import { mountFiles } from './files/files.ts';
import { createMap } from './map.ts';
import { messageOf, notify } from './notice.ts';

async function main(): Promise<void> {
  if (!document.createElement('canvas').getContext('webgl2')) {
    return notify('The map needs WebGL 2, which this browser lacks or has turned off. The API works without it.');
  }
  const map = createMap();
  const hasBasemap = await loadBasemap(map);
  const app = new App(map, hasBasemap ? '' : "The basemap didn't load, so this is the built-in outline.");
  mountFiles(byId('files'), { current: () => app.view, show: (collection) => app.show(collection) });
  app.start();
}

main().catch((error) => notify(messageOf(error), ['Reload', () => location.reload()]));
