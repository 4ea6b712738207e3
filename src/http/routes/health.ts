// What an operator asks.
import type { Response } from 'express';
import { JSON_TYPE } from '../response/reply.ts';
import { type Route, route } from '../route.ts';
import { object } from '../schemas.ts';

type Handlers = Record<'healthz' | 'readyz' | 'metrics', (response: Response) => void | Promise<void>>;

export function healthRoutes(handlers: Handlers): Route[] {
  const describe = (name: keyof Handlers, access: Route['access'], type: string, summary: string) =>
    route({
      name,
      method: 'get',
      path: `/${name}`,
      summary,
      access,
      query: object({}),
      answer: { type },
      handle: async ({ response }) => void (await handlers[name](response)),
    });
  return [
    describe('healthz', 'open', JSON_TYPE, 'Whether the process is alive'),
    describe('readyz', 'open', JSON_TYPE, 'Whether it should be given traffic'),
    describe('metrics', 'read-all', 'text/plain', 'Metrics for Prometheus'),
  ];
}
