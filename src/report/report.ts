import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { contentOf } from './content.ts';
import { dataBlock, html, Markup } from './html.ts';
import type { Scored } from './rows.ts';
import { details, summary } from './sections.ts';
import { type Context, describeMatching, describeScheme } from './words.ts';

export interface ReportOptions extends Scored {
  context: Context;
  title: string;
  /** The command line that uses the best setting. */
  command: string;
}

/** The build bundles page/ and copies the outline from world-atlas. */
const built = (path: string) => readFile(new URL(`../../dist/report/${path}`, import.meta.url), 'utf8');
const hashOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** One HTML file that holds all it needs, and whose policy lets it load nothing and run only its own script. */
export async function renderReport(options: ReportOptions): Promise<string> {
  const { evaluation, context, title, command, places } = options;
  const [script, style, licenses, outline, outlineLicense] = await Promise.all([
    built('page/main.js'),
    built('page/main.css'),
    built('page/licenses.md'),
    places && built('world-atlas/countries-50m.json'),
    places && built('world-atlas/LICENSE'),
  ]);
  const content = contentOf(options, context);
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Markup(style)}</style>
</head>
<body>
<main>
<header><h1>${title}</h1><p class="note">${(evaluation.queries?.expected ? describeMatching : describeScheme)(evaluation, context)}</p></header>
${summary(evaluation, context, command)}
<noscript><p class="warning">The charts need JavaScript.</p></noscript>
${details(evaluation, context, content, places !== undefined)}
<footer>Made by Nearmost, drawn with Observable Plot.${places && ' Outlines from Natural Earth.'}
<details><summary>Licenses</summary><pre>${licenses}${outlineLicense && `\n## world-atlas\n\n${outlineLicense}`}</pre></details>
</footer>
</main>
${dataBlock('content', JSON.stringify(content))}
${outline && dataBlock('outline', outline)}
<script>${new Markup(script)}</script>
</body>
</html>
`.text;
}
