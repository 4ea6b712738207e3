// Metrics, logs and health. A request is known here by its route's name, never by its URL, headers or body,
// so the labels are bounded, and no coordinate or key can reach a log.
import { createRequire } from 'node:module';
import type { RequestHandler, Response } from 'express';
import type { Catalog } from '../catalog/catalog.ts';
import { createLog, type Log, traceOf } from './log.ts';
import { HttpError } from './problems.ts';
import { countStreams } from './response/event-stream.ts';

export interface ObserverOptions {
  /** A pino logger. By default, failures go to standard error. */
  log?: Log;
}

const BUCKET_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10];
/** The status that proxies record when a client leaves before its answer is sent. */
const CLIENT_LEFT = 499;

function createMetrics(catalog: Catalog) {
  const client: typeof import('prom-client') = createRequire(import.meta.url)('prom-client');
  const registry = new client.Registry();
  const registers = [registry];
  client.collectDefaultMetrics({ register: registry });
  const gauge = (name: string, help: string, read: () => number) =>
    new client.Gauge({
      name: `nearmost_${name}`,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  gauge('collections', 'Collections served.', () => catalog.held().length);
  gauge('items', 'Items in all collections.', () => catalog.held().reduce((sum, { size }) => sum + size, 0));
  gauge('open_streams', 'Watches and other event streams that are open.', countStreams);
  gauge('queued_writes', 'Writes that wait for the store.', () => catalog.health().queuedWrites);
  gauge('store_writable', '1 if writes can be expected to succeed.', () => Number(catalog.health().isWritable));
  gauge('store_lag_seconds', 'How far memory may be behind the store.', () => catalog.health().lagSeconds);
  const webhookGauge = (name: string, help: string, member: 'backlog' | 'lagSeconds' | 'missed') =>
    new client.Gauge({
      name: `nearmost_webhook_${name}`,
      help,
      labelNames: ['collection', 'fence'],
      registers,
      collect() {
        this.reset();
        for (const { collection, name: fence, delivery } of catalog.fences.list())
          if (delivery) this.set({ collection, fence }, delivery[member]);
      },
    });
  webhookGauge('backlog', "Events that a fence's webhook has yet to take.", 'backlog');
  webhookGauge('lag_seconds', 'For how long the first of them has waited.', 'lagSeconds');
  webhookGauge('missed_events', 'Events that were dropped before it took them.', 'missed');
  const durations = new client.Histogram({
    name: 'nearmost_request_duration_seconds',
    help: 'Time from routing a request to sending the last of its answer.',
    labelNames: ['route', 'method', 'status'],
    buckets: BUCKET_SECONDS,
    registers,
  });
  return { registry, durations };
}

/** @internal */
export function createObserver(catalog: Catalog, { log = createLog() }: ObserverOptions = {}) {
  const { registry, durations } = createMetrics(catalog);

  /** Counts and logs a route's requests. The error behind a 5xx is looked for in `response.locals.error`. */
  function observe(route: string): RequestHandler {
    return ({ method }, response, next) => {
      const start = performance.now();
      response.on('close', () => {
        const elapsed = performance.now() - start;
        // A stream lasts until its client leaves, so neither that nor its length says anything of the service.
        const { isStream } = response.locals;
        const status = response.writableEnded || isStream ? response.statusCode : CLIENT_LEFT;
        if (!isStream) durations.observe({ route, method, status }, elapsed / 1000);
        const level = status === 500 ? 'error' : status > 500 ? 'warn' : 'debug';
        if (!log.isLevelEnabled(level)) return;
        const error = status >= 500 && response.locals.error ? traceOf(response.locals.error) : undefined;
        log[level]({ route, method, status, ms: Math.round(100 * elapsed) / 100, error }, 'request');
      });
      next();
    };
  }

  function storeReport() {
    const { isWritable, lagSeconds } = catalog.health();
    const deliveries = catalog.fences.list().flatMap(({ delivery }) => delivery ?? []);
    const webhooks = {
      backlog: deliveries.reduce((sum, { backlog }) => sum + backlog, 0),
      lagSeconds: Math.max(...deliveries.map(({ lagSeconds }) => lagSeconds)),
    };
    return { writable: isWritable, lagSeconds, webhooks: deliveries.length > 0 ? webhooks : undefined };
  }

  const healthz = (response: Response) => {
    response.set('Cache-Control', 'no-store').json({ status: 'ok', ...storeReport() });
  };

  /** A full disk or an absent database leaves it ready, or a balancer would take all replicas out at once. */
  const readyz = (response: Response) => {
    response.set('Cache-Control', 'no-store');
    if (catalog.isClosed) throw new HttpError(503, 'The service is stopping.');
    response.json({ status: 'ready', ...storeReport() });
  };

  const metrics = async (response: Response) => {
    response.set('Content-Type', registry.contentType).end(await registry.metrics());
  };

  return { observe, healthz, readyz, metrics };
}
