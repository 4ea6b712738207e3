// `npm run bench [suite…]` times the built package beside its peers and prints Markdown.
// A missed target is reported. Answers that differ from a peer's fail the run.
import { cpus } from 'node:os';
import { MissingPeer } from './peers.ts';

const SUITES: Record<string, () => Promise<{ run(): Promise<void> }>> = {
  geo: () => import('./suites/geo.ts'),
  single: () => import('./suites/single.ts'),
  build: () => import('./suites/build.ts'),
  vectors: () => import('./suites/vectors.ts'),
  evaluate: () => import('./suites/evaluate.ts'),
  trust: () => import('./suites/trust.ts'),
  files: () => import('./suites/files.ts'),
  questions: () => import('./suites/questions.ts'),
  formats: () => import('./suites/formats.ts'),
  shapes: () => import('./suites/shapes.ts'),
  untuned: () => import('./suites/untuned.ts'),
  interfaces: () => import('./suites/interfaces.ts'),
  http: () => import('./suites/http.ts'),
  tokens: () => import('./suites/tokens.ts'),
  batch: () => import('./suites/batch.ts'),
  scale: () => import('./suites/scale.ts'),
  live: () => import('./suites/live.ts'),
  watches: () => import('./suites/watches.ts'),
  replicas: () => import('./suites/replicas.ts'),
  fences: () => import('./suites/fences.ts'),
  filters: () => import('./suites/filters.ts'),
  'questions-http': () => import('./suites/questions-http.ts'),
  tiles: () => import('./suites/tiles.ts'),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
if (unknown !== undefined) {
  console.error(`Unknown suite "${unknown}". Use ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}

// Each scratch folder and each server is cleared away by a listener of its own.
process.setMaxListeners(0);

console.log(`Node ${process.versions.node} on ${cpus()[0]?.model ?? process.arch}, ${cpus().length} cores.\n`);
for (const name of names) {
  console.log(`## ${name}\n`);
  try {
    await (await SUITES[name]()).run();
  } catch (error) {
    if (!(error instanceof MissingPeer)) throw error;
    console.log(`Skipped: ${error.message}\n`);
  }
}
