import { Router } from 'express';
import { vote } from '../learn/classifier.ts';
import { voterSearch } from '../learn/model.ts';
import { InputError, show } from '../search/errors.ts';
import type { FileCollection } from './file-collection.ts';
import { classifyParameters, nearestParameters, parseQuery } from './parameters.ts';
import { HttpError, sendProblem } from './problems.ts';

const describe = ({ name, label, index }: FileCollection) => ({ id: name, label, count: index.size });

/**
 * The service's routes, to mount in an Express app.
 * @example app.use('/geo', createRouter([new FileCollection('shops', await readDataset('shops.csv'))]));
 */
export function createRouter(collections: readonly FileCollection[]): Router {
  const byName = new Map(collections.map((collection) => [collection.name, collection]));
  const repeated = collections.find((collection) => byName.get(collection.name) !== collection);
  if (repeated) throw new InputError(`Two collections are named ${show(repeated.name)}. Rename one.`);

  function find(name: string): FileCollection {
    const collection = byName.get(name);
    if (!collection) throw new HttpError(404, `There is no collection ${show(name)}. /collections lists them.`);
    return collection;
  }

  const router = Router();

  router.get('/healthz', (_request, response) => {
    response.json({ status: 'ok' });
  });

  router.get('/collections', (_request, response) => {
    response.json({ collections: collections.map(describe) });
  });

  router.get('/collections/:name/nearest', (request, response) => {
    const collection = find(request.params.name);
    const { lat, lon, ...options } = parseQuery(nearestParameters, request.query);
    const features = collection.index.nearest({ lat, lon }, options).map((neighbor) => collection.feature(neighbor));
    response.type('application/geo+json').json({ type: 'FeatureCollection', features });
  });

  router.get('/collections/:name/classify', (request, response) => {
    const collection = find(request.params.name);
    const { lat, lon, label = collection.label, ...options } = parseQuery(classifyParameters, request.query);
    if (label === undefined) throw new InputError('This collection has no label of its own. Add label=COLUMN.');
    const labels = collection.column(label);
    const voters = collection.index
      .nearest(
        { lat, lon },
        voterSearch(options, (row) => labels[row] !== null),
      )
      .map((neighbor) => ({ ...neighbor, label: labels[neighbor.index] as string }));
    response.json({
      ...vote(voters, options.weights),
      neighbors: voters.map((neighbor) => collection.feature(neighbor)),
    });
  });

  return router.use(sendProblem);
}
