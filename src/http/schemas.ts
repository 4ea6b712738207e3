// The shapes of requests and answers. Messages continue a sentence that starts with the member's name.

import { z } from 'zod';
import { periodOf } from '../filter/period.ts';
import { CLAIM_OPTIONS, QUESTION_OPTIONS, SEARCH } from '../query/options.ts';
import type { Question } from '../query/question.ts';
import { REQUEST_LIMITS } from './limits.ts';
import { NAMES, number, schemasOf, text } from './option-schemas.ts';

export const DEFAULT_LIMIT = 100;

const { pageSize } = REQUEST_LIMITS;
const numbers = z.array(number, 'must be a list of numbers');
const flag = z.boolean('must be true or false');
const property = text.min(1, 'must name a property');
export const object = <Members extends z.ZodRawShape>(shape: Members) => z.strictObject(shape, 'must be an object');

export const format = { f: z.enum(['json', 'geojson'], 'must be json').optional().describe('Answers are JSON.') };
export const plain = object(format);
export const cursor = text.optional().describe('From the `next` link of the previous page.');

export const filtering = {
  filter: schemasOf('request', SEARCH).filter as z.ZodOptional<z.ZodString>,
  'filter-lang': z.enum(['cql2-text'], 'must be cql2-text').optional(),
};

export const timing = {
  datetime: text
    .refine(
      periodOf,
      'must be a time such as 2030-01-31T12:00:00Z, a date, or start/end with the earlier first and .. for one open end',
    )
    .optional()
    .describe("A time, a date or `start/end`, for the collection's `time` property. Items that have none match."),
};

export const showing = {
  properties: NAMES.optional().describe('The only properties that each Feature is given with, such as `name,kind`.'),
};

export const self = {
  self: flag.optional().describe('In place of `points`: every item, each left out of its own answer.'),
};

export const bbox = numbers
  .refine(({ length }) => length === 4 || length === 6, 'must be west,south,east,north')
  .meta({ minItems: 4, maxItems: 6 })
  .optional()
  .describe('West, south, east, north. Or six numbers, with the least height third and the greatest last.');

export const origin = object({
  lat: number.optional().describe('Degrees north.'),
  lon: number.optional().describe('Degrees east.'),
  vector: numbers.optional().describe('In place of `lat` and `lon`, in a collection of vectors.'),
  id: z.union([text, number], 'must be text').optional().describe('Search around this item, and leave it out.'),
});

/** The options of a question. */
export const asking = (kind: Question['kind'], place: 'request' | 'upload' = 'request'): z.ZodRawShape => ({
  ...schemasOf(place, QUESTION_OPTIONS[kind]),
  ...filtering,
  ...timing,
});

/** Members that only a batch of votes or estimates has. */
export const brevity = {
  neighbors: flag.optional().describe('`false` leaves the neighbors out of each result.'),
};

export const listing = object({
  bbox,
  ...timing,
  ...showing,
  limit: number
    .min(1, 'must be at least 1')
    .refine(Number.isInteger, 'must be a whole number')
    .meta({ type: 'integer', minimum: 1, default: DEFAULT_LIMIT, maximum: pageSize })
    .optional()
    .describe('A larger one counts as the maximum.'),
  cursor,
  ...filtering,
  ...format,
});

export const writing = object({ ttl: number.optional().describe('Seconds until the written items expire.') });

export const skipping = {
  skipMissing: flag.optional().describe('Patch the others where an id names no item, and list those ids in `missing`.'),
};

export const claiming = {
  lat: number.describe('Degrees north.'),
  lon: number.describe('Degrees east.'),
  ...schemasOf('request', CLAIM_OPTIONS),
  ...filtering,
  ...timing,
};

export const previewing = {
  dryRun: flag.optional().describe('Count the items that would be added, changed and removed, and write nothing.'),
};

export const settings = object({
  label: property.nullish().describe('The property that votes by default.'),
  time: property.nullish().describe('The property that `datetime` tests.'),
});

export const links = z.array(z.object({ rel: text, type: text, href: text }).meta({ id: 'Link' }));
const properties = z.record(text, z.unknown());
const position = numbers.min(2).max(4).describe('Longitude first.');
const path = z.array(position).min(2);
const rings = z.array(z.array(position).min(4));
const simpleGeometries = Object.entries({
  Point: position.max(3),
  MultiPoint: z.array(position),
  LineString: path,
  MultiLineString: z.array(path),
  Polygon: rings,
  MultiPolygon: z.array(rings),
}).map(([type, coordinates]) => z.object({ type: z.literal(type), coordinates }).meta({ id: type }));
const geometryCollection = z
  .object({
    type: z.literal('GeometryCollection'),
    get geometries(): z.ZodType {
      return z.array(geometry);
    },
  })
  .meta({ id: 'GeometryCollection' });
const geometry = z.union([...simpleGeometries, geometryCollection]).meta({ id: 'Geometry' });
/** OpenAPI 3.0 has no type for null, and code generators would read `nullable()` as any value. */
const geometryOrNull = z
  .union(geometry.options)
  .meta({ nullable: true, description: 'Null only in a collection of vectors.' });

export const pointWithProperties = origin.extend({
  properties: z.looseObject({}, 'must be an object').nullish().describe('What `query.NAME` stands for in the filter.'),
});

export const batchPoint = z.union([
  pointWithProperties,
  z.looseObject({ geometry }).describe('Such as a Feature. A line or a polygon can be asked about only among points.'),
]);

const expires = z.iso.datetime({ offset: true }).nullish().describe('When it expires, unless `ttl` is given.');

export const newFeature = z
  .object({
    type: z.literal('Feature'),
    id: z.union([text, number]).optional(),
    geometry,
    properties: properties.nullish(),
    expires,
  })
  .meta({ id: 'NewFeature' });
export const newFeatures = z.union([
  z.object({ type: z.literal('FeatureCollection'), features: z.array(newFeature) }),
  z.array(newFeature),
  newFeature,
]);
export const featurePatch = z.object({
  geometry: z
    .object({ type: text, coordinates: z.array(z.unknown()), geometries: z.array(geometry) })
    .partial()
    .optional(),
  properties: properties.nullish(),
  expires,
});
const patchWithId = featurePatch.extend({ id: z.union([text, number]) });
export const featurePatches = z.union([
  z.array(patchWithId),
  z.object({ type: z.literal('FeatureCollection'), features: z.array(patchWithId) }),
]);

export const feature = z
  .object({
    type: z.literal('Feature'),
    id: text,
    geometry: geometryOrNull,
    properties,
    expires: z.iso.datetime().optional(),
    distance: number.optional(),
    group: text.optional().describe('With `per`, its value.'),
    links: links.optional(),
  })
  .meta({ id: 'Feature' });
const features = z.array(feature);
const more = z.literal(true).optional().describe('Set if `k` left out items that are within `maxDistance`.');

export const page = z
  .object({
    type: z.literal('FeatureCollection'),
    features,
    numberReturned: z.int(),
    numberMatched: z.int().optional(),
    more,
    links: links.optional(),
  })
  .meta({ id: 'FeatureCollection' });

const vote = z
  .object({
    label: text.nullable(),
    confidence: number,
    probability: number.nullish().describe('With `uncertainty`: the chance that the label is right.'),
    tie: z.boolean(),
    votes: z.array(z.object({ label: text, share: number })),
    neighbors: z.array(feature.extend({ label: text })).optional(),
    more,
  })
  .meta({ id: 'Vote' });
const rangeEnd = number.nullish().describe('With `uncertainty`: `low` to `high` holds nine in ten true values.');
const average = z
  .object({ value: number.nullable(), low: rangeEnd, high: rangeEnd, neighbors: features.optional(), more })
  .meta({ id: 'Estimate' });
const groupsOf = (answer: z.ZodObject) =>
  z.array(z.object({ ...answer.shape, value: text })).describe('With `per`, the answer for each of its values.');
export const votes = z.union([vote, z.object({ groups: groupsOf(vote) })]);
export const averages = z.union([
  average,
  z.object({ groups: groupsOf(average.extend({ estimate: number.nullable() })) }),
]);
const byProperty = z.record(text, number.nullable()).optional();
const totals = z.object({
  count: z.int(),
  distance: number.nullish().describe('Around a point: to the nearest item.'),
  mean: byProperty,
  sum: byProperty,
  min: byProperty,
  max: byProperty,
});
export const summary = totals.extend({ more, groups: groupsOf(totals).optional() }).meta({ id: 'Summary' });
export const ownId = z.object({ id: text.optional().describe('With `self`, the item that was asked about.') });
export const difference = z
  .object({ dryRun: z.literal(true), added: z.int(), changed: z.int(), removed: z.int(), unchanged: z.int() })
  .meta({ id: 'DryRun' });
export const written = z.object({ count: z.int(), ids: z.array(text) }).meta({ id: 'Written' });
const missing = z.array(text).optional().describe('The ids in a batch of patches that name no item.');
export const patched = z.object({ ...written.shape, missing }).meta({ id: 'Patched' });

export const collection = z
  .object({
    id: text,
    title: text,
    itemType: z.literal('feature'),
    label: text.optional(),
    time: text.optional(),
    count: z.int(),
    shapes: z.int().describe('How many of the items are more than one point.'),
    metric: text,
    dimensions: z.int().optional(),
    writable: z.boolean(),
    properties: z.array(z.object({ name: text, type: text })),
    extent: z.object({ spatial: z.object({ bbox: z.array(numbers), crs: text }) }).optional(),
    links,
  })
  .meta({ id: 'Collection' });
export const collections = z.object({ collections: z.array(collection), links });
export const landing = z.object({ title: text, description: text, links });
export const conformance = z.object({ conformsTo: z.array(text) });
export const problem = z
  .object({
    type: text,
    title: text,
    status: z.int(),
    detail: text,
    code: text.describe('The kind of problem, such as `invalid-option`.'),
    option: text.optional().describe('The parameter or member at fault, or one that would settle the problem.'),
    columns: z.array(text).optional().describe('Those of a file that was refused.'),
    missing,
  })
  .meta({ id: 'Problem' });
