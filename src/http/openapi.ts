// The OpenAPI document, made from the routes' descriptions. Loaded when it is first asked for.
import { STATUS_CODES } from 'node:http';
import { createRequire } from 'node:module';
import { OpenAPIRegistry, OpenApiGeneratorV3, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { MERGE_PATCH_TYPE } from './body.ts';
import { EVENT_STREAM_TYPE } from './event-stream.ts';
import { JSON_TYPE } from './reply.ts';
import { isWrite, type Route } from './route.ts';
import { problem } from './schemas.ts';

const PATH_PARAMETER = /:(\w+)/g;

function parametersOf({ path, query, conditions = [] }: Route): RouteConfig['request'] {
  const texts = (names: string[], schema: z.ZodType) =>
    z.object(Object.fromEntries(names.map((name) => [name, schema])));
  const inPath = Array.from(path.matchAll(PATH_PARAMETER), ([, name]) => name);
  return { params: texts(inPath, z.string()), query, headers: texts(conditions, z.string().optional()) };
}

function operationOf(route: Route): RouteConfig {
  const { name, method, path, summary, access, body, answer, statuses = [200] } = route;
  const responses: RouteConfig['responses'] = {
    default: { description: 'An RFC 9457 problem', content: { 'application/problem+json': { schema: problem } } },
  };
  for (const status of statuses) {
    const content = answer && status !== 304 ? { [answer.type]: { schema: answer.schema ?? {} } } : undefined;
    if (content && route.events) content[EVENT_STREAM_TYPE] = { schema: z.string().describe(route.events) };
    responses[status] = { description: STATUS_CODES[status] as string, content };
  }
  const request = { ...parametersOf(route) };
  if (body) {
    const content = { [method === 'patch' ? MERGE_PATCH_TYPE : JSON_TYPE]: { schema: body.whole ?? body.schema } };
    request.body = { required: !(body.schema instanceof z.ZodOptional), content };
  }
  if (route.upload) {
    request.body = { required: true, content: { [route.upload]: { schema: { type: 'string', format: 'binary' } } } };
  }
  // Whether a key is needed depends on how the service was started.
  const security: RouteConfig['security'] = access === 'open' ? [] : [{ apiKey: [] }, {}];
  const tags = [path.startsWith('/collections') ? (isWrite(access) ? 'write' : 'read') : 'service'];
  const template = path.replace(PATH_PARAMETER, '{$1}');
  return { operationId: name, method, path: template, summary, tags, security, request, responses };
}

export function describeApi(about: { title: string; description: string }, routes: Route[]): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'apiKey', { type: 'http', scheme: 'bearer' });
  for (const route of routes) registry.registerPath(operationOf(route));
  const { version } = createRequire(import.meta.url)('../../package.json');
  const generator = new OpenApiGeneratorV3(registry.definitions);
  const document = generator.generateDocument({ openapi: '3.0.3', info: { ...about, version } });
  // A list in a query is written with commas, which is not OpenAPI's default.
  for (const { get } of Object.values(document.paths)) {
    for (const parameter of get?.parameters ?? []) {
      if ('in' in parameter && parameter.in === 'query') Object.assign(parameter, { style: 'form', explode: false });
    }
  }
  return document;
}
