// The OpenAPI document, made from the routes' descriptions. Loaded when it is first asked for.
import { STATUS_CODES } from 'node:http';
import { createRequire } from 'node:module';
import {
  OpenAPIRegistry,
  OpenApiGeneratorV3,
  type ResponseConfig,
  type RouteConfig,
} from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { type Example, HOW_TO_TRY, PATH_EXAMPLES, SECTIONS } from './examples.ts';
import { MERGE_PATCH_TYPE } from './request/body.ts';
import { EVENT_STREAM_TYPE } from './response/event-stream.ts';
import { JSON_TYPE } from './response/reply.ts';
import { isWrite, type Route } from './route.ts';
import { problem } from './schemas.ts';

const PATH_PARAMETER = /:(\w+)/g;
const FILE = { type: 'string', format: 'binary' } as const;

const HEADERS = {
  ETag: 'Names this version, for `If-Match` or `If-None-Match`.',
  Location: 'The URL of what was made.',
  'Nearmost-Report': 'What was read and what was skipped, as percent-encoded JSON.',
  'Retry-After': 'Seconds to wait.',
  'WWW-Authenticate': '`Bearer`.',
  'If-Match': 'Go ahead only if the ETag is one of these.',
  'If-None-Match': 'Go ahead only if the ETag is none of these or, with `*`, if nothing is there yet.',
  'Last-Event-ID': 'For a stream: resume after this event.',
};
type Header = keyof typeof HEADERS;

const takesBody = ({ body, upload }: Route) => body !== undefined || upload !== undefined;
const isGuarded = ({ access }: Route) => access !== 'open';
const writes = ({ access }: Route) => isWrite(access);
const isOfCollection = ({ path }: Route) => path.startsWith('/collections');

/** The refusals that follow from a route's description. Its `problems` add to these. */
const PROBLEMS: [status: number, meaning: string, applies: (route: Route) => boolean, header?: Header][] = [
  [400, 'A parameter or the body is wrong.', () => true],
  [401, 'The key or token is missing, wrong or expired.', isGuarded, 'WWW-Authenticate'],
  [403, 'No grant allows this, or it comes from a host or page that may not ask.', isGuarded],
  [404, 'What the path names is not there.', ({ path }) => path.includes(':')],
  [405, 'The collection is read-only.', writes],
  [412, 'The condition in a header is not met.', ({ conditions = [] }) => conditions.includes('If-Match')],
  [413, 'The request or its answer is past a limit.', (route) => takesBody(route) || route.path.includes(':name/')],
  [415, "The body's type or encoding is not taken.", takesBody],
  [429, 'Too many requests without the key.', isGuarded, 'Retry-After'],
  [503, 'The server is busy, or its store is out of reach.', isOfCollection, 'Retry-After'],
  [507, 'The memory or the disk is full.', writes],
];

const headersOf = (names: Header[], isRequired = false): ResponseConfig['headers'] =>
  names.length === 0
    ? undefined
    : Object.fromEntries(
        names.map((name) => [name, { description: HEADERS[name], required: isRequired, schema: { type: 'string' } }]),
      );

function successOf({ answer, events }: Route, status: number): ResponseConfig {
  const content: ResponseConfig['content'] = answer && status !== 304 ? {} : undefined;
  if (answer && content) {
    for (const type of [answer.type, ...(answer.otherTypes ?? [])]) {
      content[type] = { schema: answer.schema ?? (type.includes('json') ? {} : FILE) };
    }
    if (events) content[EVENT_STREAM_TYPE] = { schema: z.string().describe(events) };
  }
  const headers = headersOf([...(answer?.headers ?? []), ...(status === 201 ? (['Location'] as const) : [])], true);
  return { description: STATUS_CODES[status] as string, headers, content };
}

function responsesOf(route: Route): RouteConfig['responses'] {
  const content = { 'application/problem+json': { schema: problem } };
  const responses: RouteConfig['responses'] = { default: { description: 'Any other problem (RFC 9457).', content } };
  for (const [status, description, applies, header] of PROBLEMS) {
    if (applies(route)) responses[status] = { description, headers: header && headersOf([header]), content };
  }
  for (const [status, description] of Object.entries(route.problems ?? {}))
    responses[status] = { description, content };
  for (const status of route.statuses ?? [200]) responses[status] = successOf(route, status);
  return responses;
}

function bodyOf({ method, body, upload }: Route, example: unknown): NonNullable<RouteConfig['request']>['body'] {
  // A page can fill in text, but not a file.
  if (upload) {
    const content = { 'text/csv': { schema: z.string(), example }, [upload]: { schema: FILE } };
    return { required: true, description: 'A file in any format that is read.', content };
  }
  if (body === undefined) return undefined;
  const content = {
    [method === 'patch' ? MERGE_PATCH_TYPE : JSON_TYPE]: { schema: body.whole ?? body.schema, example },
  };
  return { required: !(body.schema instanceof z.ZodOptional), content };
}

function requestOf(route: Route, example: Example): RouteConfig['request'] {
  const { path, query, conditions = [], events } = route;
  const optional = (description: string) => z.string().optional().describe(description);
  const inPath = Array.from(path.matchAll(PATH_PARAMETER), ([, name]) => [name, z.string()]);
  const token = optional('For a stream only, since EventSource sets no header: a token, never the key.');
  return {
    params: z.object(Object.fromEntries(inPath)),
    query: events ? query.extend({ access_token: token }) : query,
    headers: z.object(Object.fromEntries(conditions.map((name) => [name, optional(HEADERS[name])]))),
    body: bodyOf(route, example.body),
  };
}

export function describeApi(about: { title: string; description: string }, routes: Route[]): object {
  const steps = SECTIONS.flatMap(({ name: tag, examples }) =>
    Object.entries(examples).map(([name, example]) => ({ name, tag, example })),
  );
  const stepOf = (name: string | undefined) => {
    const step = steps.find((each) => each.name === name);
    if (step === undefined) throw new Error(`The route ${name} has no example. Add one to examples.ts.`);
    return step;
  };
  const position = ({ name }: Route) => steps.indexOf(stepOf(name));

  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'apiKey', {
    type: 'http',
    scheme: 'bearer',
    description: 'The API key, or a token.',
  });
  for (const route of routes.toSorted((a, b) => position(a) - position(b))) {
    const { name, method, path, summary } = route;
    const { tag, example } = stepOf(name);
    registry.registerPath({
      operationId: name,
      method,
      path: path.replace(PATH_PARAMETER, '{$1}'),
      summary,
      tags: [tag],
      // Whether a key is needed depends on how the service was started.
      security: isGuarded(route) ? [{ apiKey: [] }, {}] : [],
      request: requestOf(route, example),
      responses: responsesOf(route),
    });
  }
  const { version } = createRequire(import.meta.url)('../../package.json');
  const document = new OpenApiGeneratorV3(registry.definitions).generateDocument({
    openapi: '3.0.3',
    info: { title: about.title, description: `${about.description}\n\n${HOW_TO_TRY}`, version },
    tags: SECTIONS.map(({ name, description }) => ({ name, description })),
  });

  for (const item of Object.values(document.paths)) {
    for (const operation of [item.get, item.post, item.put, item.patch, item.delete]) {
      for (const parameter of operation?.parameters ?? []) {
        if (!('in' in parameter)) continue;
        const { query, params } = stepOf(operation?.operationId).example;
        const { name } = parameter;
        if (parameter.in === 'path') parameter.example = params?.[name] ?? PATH_EXAMPLES[name];
        // A list in a query is written with commas, which is not OpenAPI's default.
        if (parameter.in === 'query')
          Object.assign(parameter, { style: 'form', explode: false, example: query?.[name] });
      }
    }
  }
  return document;
}
