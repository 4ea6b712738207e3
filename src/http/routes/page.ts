// The map page and its files. They hold no data, so they need no key.
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { RequestHandler } from 'express';
import { z } from 'zod';
import { show } from '../../core/errors.ts';
import { checkBasemap } from '../access/origins.ts';
import { HttpError } from '../problems.ts';
import { searchOf } from '../request/parameters.ts';
import { JSON_TYPE, json, send } from '../response/reply.ts';
import { sendStaticFile } from '../response/static-file.ts';
import { route } from '../route.ts';
import * as schemas from '../schemas.ts';

const DIST = fileURLToPath(new URL('../../../dist/', import.meta.url));
/** Each file's folder in dist/. The outline is the evaluation report's. */
const FOLDERS = new Map([
  ...['main.js', 'main.css', 'icon.svg', 'maplibre-gl-worker.mjs', 'licenses.md'].map((file) => [file, 'web'] as const),
  ['countries-50m.json', 'report/world-atlas'],
]);

/** A style names its own hosts for tiles, sprites and glyphs, which can't be known here. */
function policyFor(basemap: string | undefined): string {
  const hosts = basemap === undefined ? "'self'" : `'self' ${new URL(basemap).origin} https:`;
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "worker-src 'self'",
    `connect-src ${hosts}`,
    `img-src ${hosts} data: blob:`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/** Leaves `/` to the OGC landing page unless HTML is preferred to JSON. */
export const forBrowsers: RequestHandler = (request, response, next) => {
  response.vary('Accept');
  const hasFormat = new URLSearchParams(searchOf(request.url)).has('f');
  next(!hasFormat && request.accepts(['json', 'html']) === 'html' ? undefined : 'route');
};

export function mapPage(basemapUrl: string | undefined) {
  const basemap = basemapUrl === undefined ? undefined : checkBasemap(basemapUrl);
  const headers = {
    'Content-Security-Policy': policyFor(basemap),
    'Referrer-Policy': 'strict-origin',
    'Cache-Control': 'no-cache',
  };

  const sendPage: RequestHandler = async (request, response) => {
    // The page's links are relative, so under a mount path it needs the final slash.
    const [path] = request.originalUrl.split('?');
    if (!path.endsWith('/')) return response.redirect(`./${path.slice(path.lastIndexOf('/') + 1)}/`);
    const html = await readFile(`${DIST}web/index.html`, 'utf8');
    const meta = basemap ? '<meta name="basemap">' : '';
    await send(response, 'text/html; charset=utf-8', { headers, body: html.replace('</head>', `${meta}</head>`) });
  };

  const fileRoute = route({
    name: 'pageFile',
    method: 'get',
    path: '/web/:file',
    summary: 'A file of the map page',
    access: 'open',
    query: schemas.plain,
    answer: { type: 'text/javascript' },
    handle({ params: { file }, response }) {
      const folder = FOLDERS.get(file);
      if (folder === undefined) throw new HttpError(404, `There is no file ${show(file)}. Open / in a browser.`);
      // A worker is bound by the policy that comes with its script, not by the page's.
      return sendStaticFile(response, DIST + folder, file, headers);
    },
  });

  // A style's URL often holds a token, so it is kept from those who may open the page but not read.
  const basemapRoute = route({
    name: 'basemap',
    method: 'get',
    path: '/basemap',
    summary: "The URL of the map page's style, if it has one",
    access: 'read',
    query: schemas.plain,
    answer: { type: JSON_TYPE, schema: z.object({ url: z.string().optional() }) },
    handle: () => json({ url: basemap }),
  });

  return { sendPage, pageRoutes: [fileRoute, basemapRoute] };
}
