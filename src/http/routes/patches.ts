// Patches whose items the path doesn't name: many by their ids, or the one that a search finds.
import { z } from 'zod';
import { InputError, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { pick } from '../../core/options.ts';
import { CLAIM_OPTIONS } from '../../query/options.ts';
import type { Properties } from '../../table/item.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import { patched } from '../request/merge-patch.ts';
import { fixedFilterOf } from '../request/question.ts';
import { JSON_TYPE } from '../response/reply.ts';
import { ClientGone, route } from '../route.ts';
import * as schemas from '../schemas.ts';
import { bulkWrite, featureAnswer, featuresIn, itemReply, writtenReply } from './items.ts';

function idOf(patch: unknown, position: number): string {
  const id = isObject(patch) ? patch.id : undefined;
  if (typeof id === 'string') return id;
  if (typeof id === 'number') return String(id);
  const fault = !isObject(patch)
    ? `it is ${show(patch)}, not a merge patch`
    : `${id == null ? 'it has no id' : `its id is ${show(id)}`}. Give each patch the "id" of its item`;
  throw new InputError(`Item ${position}: ${fault}. Nothing was written.`);
}

const claiming = (patch: z.ZodType) => schemas.object({ ...schemas.claiming, patch });

export const patchRoutes = [
  route({
    ...bulkWrite,
    name: 'patchItems',
    method: 'patch',
    summary: 'Change part of many items, by a JSON merge patch for each, all or none',
    query: schemas.writing.extend(schemas.skipping),
    body: { ...bulkWrite.body, whole: schemas.featurePatches },
    answer: { type: JSON_TYPE, schema: schemas.patched },
    async handle({ catalog, params, body, query }) {
      const patches = featuresIn(body, 'a list of merge patches, each with its "id", or a FeatureCollection of them');
      const { items, missing } = await catalog.writePatches(
        params.name,
        patches.map(idOf),
        (item, at) => patched(item, patches[at] as Properties, at),
        query,
      );
      return writtenReply(items, query.skipMissing ? missing : undefined);
    },
  }),
  route({
    name: 'claim',
    method: 'post',
    path: '/collections/:name/claim',
    summary: 'Patch the nearest item that matches, in one step, or answer 409 if none does',
    access: 'write',
    query: schemas.writing,
    body: {
      schema: claiming(z.custom(isObject, 'must be an object, such as {"properties":{"status":"busy"}}')),
      whole: claiming(schemas.featurePatch),
      bytes: REQUEST_LIMITS.itemBytes,
    },
    answer: featureAnswer,
    problems: { 409: 'No item matches, so none was claimed.' },
    async handle(call) {
      const { catalog, params, query, body } = call;
      const hit = await catalog.claim(
        params.name,
        { lat: body.lat, lon: body.lon },
        (item) => patched(item, body.patch as Properties),
        {
          ...pick(CLAIM_OPTIONS, body),
          filter: fixedFilterOf(catalog.get(params.name), body),
          ttl: query.ttl,
          signal: new ClientGone(call.request),
        },
      );
      if (hit) return itemReply(call, hit.item, hit.distance);
      const cure = 'Try again later, or widen the filter or the distance';
      throw new HttpError(409, `No item of ${show(params.name)} matches, so none was claimed. ${cure}.`);
    },
  }),
];
