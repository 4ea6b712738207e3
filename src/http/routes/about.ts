// What the service says about itself: the OGC landing page, conformance, OpenAPI and the page that shows it.
import { fileURLToPath } from 'node:url';
import { show } from '../../core/errors.ts';
import { HttpError } from '../problems.ts';
import { link, rootUrl } from '../response/links.ts';
import { JSON_TYPE, json, OPENAPI_TYPE } from '../response/reply.ts';
import { sendStaticFile } from '../response/static-file.ts';
import { type Route, route } from '../route.ts';
import * as schemas from '../schemas.ts';

const ABOUT = { title: 'Nearmost', description: 'Exact nearest-neighbor search and voting over live collections.' };
const CLASSES = ['core', 'oas30', 'geojson'].map(
  (name) => `http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/${name}`,
);

/** The build copies these from swagger-ui-dist. */
const SWAGGER_FOLDER = fileURLToPath(new URL('../../../dist/http/swagger-ui', import.meta.url));
const SWAGGER_FILES = ['swagger-ui.css', 'swagger-ui-bundle.js'];
const START_SCRIPT = `SwaggerUIBundle({
  url: new URL('../openapi.json', document.currentScript.src).href,
  dom_id: '#docs',
  validatorUrl: null,
  tryItOutEnabled: true,
});`;
const DOCS_POLICY =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const docsPage = (folder: string) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Nearmost API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${folder}swagger-ui.css">
<div id="docs"></div>
<script src="${folder}swagger-ui-bundle.js"></script>
<script src="${folder}start.js"></script>
</html>`;

/** `allRoutes` gives what the OpenAPI document describes, these included. */
export function aboutRoutes(allRoutes: () => Route[]): Route[] {
  let document: Promise<object> | undefined;
  const page = { method: 'get', query: schemas.plain } as const;
  return [
    route({
      ...page,
      name: 'landing',
      path: '/',
      summary: 'The OGC landing page, or for a browser the map',
      access: 'read',
      answer: { type: JSON_TYPE, schema: schemas.landing },
      handle(call) {
        const root = rootUrl(call);
        const links = [
          link('self', JSON_TYPE, `${root}/`),
          link('service-desc', OPENAPI_TYPE, `${root}/openapi.json`),
          link('service-doc', 'text/html', `${root}/docs`),
          link('conformance', JSON_TYPE, `${root}/conformance`),
          link('data', JSON_TYPE, `${root}/collections`),
        ];
        return json({ ...ABOUT, links });
      },
    }),
    route({
      ...page,
      name: 'conformance',
      path: '/conformance',
      summary: 'The OGC conformance classes that are met',
      access: 'read',
      answer: { type: JSON_TYPE, schema: schemas.conformance },
      handle: () => json({ conformsTo: CLASSES }),
    }),
    route({
      ...page,
      name: 'openapi',
      path: '/openapi.json',
      summary: 'This API in OpenAPI 3.0',
      access: 'open',
      answer: { type: OPENAPI_TYPE },
      async handle(call) {
        document ??= import('../openapi.ts').then(({ describeApi }) => describeApi(ABOUT, allRoutes()));
        return json({ ...(await document), servers: [{ url: rootUrl(call) }] });
      },
    }),
    route({
      ...page,
      name: 'docs',
      path: '/docs',
      summary: 'This API as a page',
      access: 'open',
      answer: { type: 'text/html; charset=utf-8' },
      handle: ({ request }) => ({
        headers: { 'Content-Security-Policy': DOCS_POLICY },
        body: docsPage(request.path.endsWith('/') ? '' : 'docs/'),
      }),
    }),
    route({
      ...page,
      name: 'docsFile',
      path: '/docs/:file',
      summary: 'A script or style sheet of that page',
      access: 'open',
      answer: { type: 'text/javascript' },
      handle({ params: { file }, response }) {
        if (file === 'start.js') return { body: START_SCRIPT };
        if (!SWAGGER_FILES.includes(file)) throw new HttpError(404, `There is no file ${show(file)}. Open /docs.`);
        return sendStaticFile(response, SWAGGER_FOLDER, file);
      },
    }),
  ];
}
