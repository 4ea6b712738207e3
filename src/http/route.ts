// A route is described once. Validation, access, the metrics label and OpenAPI all come from that description.
import type { Request, Response } from 'express';
import type { z } from 'zod';
import type { CallerCatalog } from '../catalog/grants/granted-catalog.ts';
import type { Action } from '../catalog/grants/grants.ts';
import { runQuery } from '../core/scheduler.ts';
import type { Steps } from '../core/steps.ts';
import type { Caller } from './access/callers.ts';
import type { CallerLimits } from './limits.ts';
import type { Reply } from './response/reply.ts';

/**
 * An action is asked of the collection in the path or, where there is none, of any. A batch query is a `read`, though it is
 * posted. `open` needs nothing, `read-all` a grant to read all of every collection, and `key` the key itself.
 */
export type Access = 'open' | Action | 'read-all' | 'key';

export const isWrite = (access: Access) => access === 'move' || access === 'write' || access === 'manage';

export interface Call<Query = unknown, Body = unknown> {
  request: Request;
  response: Response;
  caller: Caller;
  /** Only what the caller's grants hold. */
  catalog: CallerCatalog;
  params: Record<string, string>;
  query: Query;
  body: Body;
  limits: CallerLimits;
  /** The URL of the router's root as clients know it, if the request can't tell. */
  publicUrl: string | undefined;
}

export interface Route<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodType = z.ZodType> {
  /** The operation's id in OpenAPI, and its label in metrics and logs. */
  name: string;
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** In Express's syntax. */
  path: string;
  summary: string;
  access: Access;
  query: Query;
  body?: {
    schema: Body;
    /** The whole shape, where `schema` checks only the envelope and the handler checks the rest a slice at a time. */
    whole?: z.ZodType;
    bytes: number;
  };
  /** In place of `body`: the media type of a file, which the handler reads by itself. */
  upload?: string;
  /** A successful answer. */
  answer?: {
    type: string;
    /** Media types that an option may choose instead. */
    otherTypes?: string[];
    schema?: z.ZodType;
    headers?: readonly ('ETag' | 'Nearmost-Report')[];
  };
  /** Describes the events, if `Accept: text/event-stream` makes the answer a stream. Only then is `access_token` taken. */
  events?: string;
  /** The statuses of success, if not just 200. */
  statuses?: number[];
  /** What each status means that only this route refuses with. */
  problems?: Record<number, string>;
  /** The conditional headers that it honours. */
  conditions?: ('If-Match' | 'If-None-Match' | 'Last-Event-ID')[];
  /** Returns nothing if it has answered by itself. */
  handle(call: Call<z.output<Query>, z.output<Body>>): Reply | undefined | Promise<Reply | undefined>;
}

/** Runs a request's work in slices, until it is done or the client has left. */
export function runFor<Result>({ request }: Pick<Call, 'request'>, steps: Steps<Result>): Result | Promise<Result> {
  return runQuery(steps, new ClientGone(request));
}

export class ClientGone {
  constructor(private readonly request: Request) {}

  get aborted(): boolean {
    return this.request.socket.destroyed;
  }
}

/** Types a handler's arguments from the route's schemas. */
export const route = <Query extends z.ZodObject, Body extends z.ZodType>(description: Route<Query, Body>) =>
  description as unknown as Route;
