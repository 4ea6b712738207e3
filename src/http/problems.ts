// Every error leaves the service as an RFC 9457 problem.
import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import { InputError } from '../search/errors.ts';

export class HttpError extends Error {
  override name = 'HttpError';

  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  // Express throws URIError for a path with broken percent-encoding.
  return error instanceof InputError || error instanceof URIError ? 400 : 500;
}

export const sendProblem: ErrorRequestHandler = (error, _request, response, _next) => {
  const status = statusOf(error);
  if (status === 500) console.error(error);
  const detail = status === 500 ? 'The request failed. The cause is in the server log.' : error.message;
  response
    .status(status)
    .type('application/problem+json')
    .json({ type: 'about:blank', title: STATUS_CODES[status], status, detail });
};
