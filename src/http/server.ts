import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import express, { type Router } from 'express';
import { InputError, show } from '../search/errors.ts';
import { HttpError, sendProblem } from './problems.ts';

/** Longer than the 60 s for which load balancers keep an idle connection, so that they never reuse a closed one. */
const KEEP_ALIVE_MS = 65_000;

/** Resolves once the port takes connections. */
export async function listen(router: Router, { port, host }: { port: number; host: string }): Promise<Server> {
  const app = express().disable('x-powered-by').use(router);
  app.use(({ method, path }) => {
    throw new HttpError(404, `There is no route ${method} ${show(path)}. Start at /collections.`);
  });
  app.use(sendProblem);

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, app).listen(port, host);
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : error.message;
    throw new InputError(`Can't listen on ${host} port ${port}: ${cause}. Choose another --port or --host.`);
  });
  return server;
}
