import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import express, { type Express, type Router } from 'express';
import { InputError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { HttpError, sendProblem } from './problems.ts';
import { countStreams } from './response/event-stream.ts';

/** In milliseconds. */
const TIMEOUTS = {
  headers: 20_000,
  /** For a whole request to arrive. */
  request: 300_000,
  /** For a connection on which no byte moves either way, such as that of a client that never reads. */
  stall: 60_000,
  /** Longer than the 60 s for which load balancers keep an idle connection, so that they never reuse a closed one. */
  keepAlive: 65_000,
  /** For requests to end after a stop. Docker kills after 10 s. */
  drain: 8000,
};
/** Beside those of event streams, which have limits of their own. */
const MAX_CONNECTIONS = 10_000;
/** Room for the longest filter once it is percent-encoded, and for other people's cookies. */
const MAX_HEADER_BYTES = 65_536;
const IDLE_SWEEP_MS = 25;

export interface ListenOptions {
  port: number;
  host: string;
  timeouts?: Partial<typeof TIMEOUTS>;
}

export interface Listener {
  url: string;
  /** Takes no more connections, ends event streams, and lets other requests end. False if some had to be cut off at the deadline. */
  stop(): Promise<boolean>;
}

/**
 * Express swaps the prototype of each request and response, which costs more than all the rest of a search.
 * Objects of these classes are born with the prototype that it wants, so the swap changes nothing.
 */
function messageClasses(app: Express) {
  class Request extends IncomingMessage {}
  class Response<Message extends IncomingMessage> extends ServerResponse<Message> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request);
  app.response = Object.setPrototypeOf(Response.prototype, app.response);
  return { IncomingMessage: Request, ServerResponse: Response };
}

function createApp(router: Router): Express {
  const app = express().disable('x-powered-by').disable('etag').use(router);
  app.use(({ method, path }, response) => {
    response.setHeader('X-Content-Type-Options', 'nosniff');
    throw new HttpError(404, `There is no route ${method} ${show(path)}. Start at /collections.`);
  });
  return app.use(sendProblem);
}

/** Resolves once the port takes connections. */
export async function listen(router: Router, { port, host, timeouts }: ListenOptions): Promise<Listener> {
  const { headers, request, stall, keepAlive, drain } = { ...TIMEOUTS, ...timeouts };
  const app = createApp(router);
  const server = createServer(
    {
      ...messageClasses(app),
      headersTimeout: headers,
      requestTimeout: request,
      keepAliveTimeout: keepAlive,
      connectionsCheckingInterval: Math.ceil(headers / 4),
      maxHeaderSize: MAX_HEADER_BYTES,
    },
    app,
  );
  Object.defineProperty(server, 'maxConnections', { get: () => MAX_CONNECTIONS + countStreams() });
  const stopping = new AbortController();
  app.locals.nearmostStopping = stopping.signal;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.setTimeout(stall).listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : error.message;
    throw new InputError(
      msg`Can't listen on ${host} port ${port}: ${cause}. Choose another ${option('port')} or ${option('host')}.`,
    );
  });

  async function stop(): Promise<boolean> {
    let isDrained = true;
    stopping.abort();
    // A busy client's connection may never be seen idle, so its next answer says that it is the last.
    server.prependListener('request', (_request, response) => response.setHeader('Connection', 'close'));
    const sweep = setInterval(() => {
      server.closeIdleConnections();
      // Browsers open connections ahead of need, and Node doesn't count those as idle.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    }, IDLE_SWEEP_MS);
    const deadline = setTimeout(() => {
      isDrained = false;
      server.closeAllConnections();
    }, drain);
    await once(server.close(), 'close');
    clearInterval(sweep);
    clearTimeout(deadline);
    return isDrained;
  }

  const { address, family, port: boundPort } = server.address() as AddressInfo;
  return { url: `http://${family === 'IPv6' ? `[${address}]` : address}:${boundPort}`, stop };
}
