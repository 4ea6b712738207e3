// Installs what is missing, then builds dist/. Plain JavaScript, because it runs before anything is installed.
// With --if-stale it builds only when a source file is newer than the last build.
import { execSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';

const SWAGGER_FILES = [
  'swagger-ui.css',
  'swagger-ui-bundle.js',
  'swagger-ui-bundle.js.LICENSE.txt',
  'LICENSE',
  'NOTICE',
];
const ATLAS_FILES = ['countries-50m.json', 'LICENSE'];
const PAGE_FILES = ['src/web/index.html', 'src/web/icon.svg', 'node_modules/maplibre-gl/dist/maplibre-gl-worker.mjs'];

const root = join(import.meta.dirname, '..');
const command = join(root, 'dist/cli/main.js');
const run = (line) => execSync(line, { cwd: root, stdio: ['ignore', 2, 2] });
const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0;

// npm writes its own copy of the lockfile last, and has not written it yet when it calls `prepare`.
const isInstalling = process.env.npm_lifecycle_event === 'prepare' && changed('node_modules/typescript') > 0;
if (!isInstalling && changed('node_modules/.package-lock.json') + 60_000 < changed('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts');
}

/** Bundles a folder's main.ts and its styles for the browser, over what tsc made of it, with the licenses. */
async function bundle(folder) {
  const { build } = await import('vite');
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    // MapLibre reads this only to find its worker, whose URL the page gives it.
    define: { 'import.meta.url': '""' },
    build: {
      outDir: join('dist', folder),
      license: { fileName: 'licenses.md' },
      reportCompressedSize: false,
      lib: {
        entry: [join('src', folder, 'main.ts')],
        name: 'page',
        formats: ['iife'],
        fileName: () => 'main.js',
        cssFileName: 'main',
      },
    },
  });
}

/** Removes the declarations that neither entry reaches. */
function pruneTypes() {
  const line = 'npm exec -- tsc --ignoreConfig --listFilesOnly --module nodenext dist/index.d.ts dist/node.d.ts';
  const listed = execSync(line, { cwd: root, encoding: 'utf8' }).split(/\r?\n/);
  const reached = new Set(listed.map((path) => resolve(root, path)));
  for (const name of readdirSync(join(root, 'dist'), { recursive: true })) {
    const path = join(root, 'dist', name);
    if (name.endsWith('.d.ts') && !reached.has(path)) rmSync(path);
  }
}

/**
 * Joins the modules of an entry in a folder of src/ into a few files, because loading them one by one takes longer than a small job. What is
 * imported lazily stays lazy, and each module keeps the URL that tsc gave it, by which it finds workers and data.
 */
async function bundleForNode(entry, { groups = [], ...options }) {
  const { build } = await import('vite');
  const ownUrl = (id) => {
    const path = relative(join(root, 'src'), id).replaceAll('\\', '/').replace(/\.ts$/, '.js');
    return `new URL(${JSON.stringify(`../${path}`)}, import.meta.url).href`;
  };
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    plugins: [
      {
        name: 'own-url',
        transform: {
          filter: { code: 'import.meta.url' },
          handler: (code, id) => code.replaceAll('import.meta.url', ownUrl(id)),
        },
      },
    ],
    // The packages that every job loads.
    ssr: { noExternal: ['commander', 'geographiclib-dms', 'geokdbush', 'kdbush', 'tinyqueue'] },
    build: {
      ssr: join('src', entry),
      target: 'node20',
      outDir: join('dist', dirname(entry)),
      ...options,
      license: { fileName: 'licenses.md' },
      reportCompressedSize: false,
      rolldownOptions: {
        output: {
          entryFileNames: '[name].js',
          chunkFileNames: '[name]-[hash].js',
          // V8 folds a `const` into the hot loops, and never a `var`.
          topLevelVar: false,
          // A group takes in whatever its members import.
          codeSplitting: { groups },
        },
      },
    },
  });
}

const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => join('src', path));
const isStale = [...sources, 'package.json', 'tsconfig.json', 'scripts/build.js'].some(
  (path) => changed(path) > changed('dist/cli/main.js'),
);
if (isStale || !process.argv.includes('--if-stale')) {
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  try {
    run('npm exec -- tsc');
    pruneTypes();
    for (const file of SWAGGER_FILES) {
      cpSync(join(root, 'node_modules/swagger-ui-dist', file), join(root, 'dist/http/swagger-ui', file));
    }
    await bundle('report/page');
    for (const file of ATLAS_FILES) {
      cpSync(join(root, 'node_modules/world-atlas', file), join(root, 'dist/report/world-atlas', file));
    }
    await bundle('web');
    for (const path of PAGE_FILES) cpSync(join(root, path), join(root, 'dist/web', basename(path)));
    await bundleForNode('jobs/worker.ts', { emptyOutDir: false });
    await bundleForNode('cli/main.ts', {
      groups: [
        { name: 'options', test: /src[\\/]cli[\\/]commands[\\/]/ },
        { name: 'ask', test: /src[\\/]cli[\\/]run[\\/]ask\.ts$/ },
      ],
    });
    chmodSync(command, 0o755);
  } catch (error) {
    console.error(error.message);
    rmSync(command, { force: true });
    process.exit(1);
  }
}
