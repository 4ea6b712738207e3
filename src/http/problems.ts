// Every error leaves the service as an RFC 9457 problem.

import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import { MissingItems } from '../catalog/patch.ts';
import { type ErrorCode, InputError } from '../core/errors.ts';
import { word } from '../core/message.ts';
import { PARAMETER_WORDING } from './wording.ts';

export class HttpError extends Error {
  override name = 'HttpError';

  constructor(
    readonly status: number,
    detail: string,
    /** Further members of the problem. */
    readonly members?: object,
  ) {
    super(detail);
  }
}

const STATUSES: Record<ErrorCode, number> = {
  'invalid-input': 400,
  'invalid-option': 400,
  forbidden: 403,
  missing: 404,
  'read-only': 405,
  gone: 410,
  precondition: 412,
  'too-large': 413,
  unavailable: 503,
  full: 507,
  'out-of-memory': 507,
  'commit-unknown': 503,
};

export function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof InputError) return STATUSES[error.code];
  // Express throws URIError for a path with broken percent-encoding.
  return error instanceof URIError ? 400 : 500;
}

/** What a problem says of an error in the caller's input. */
export function problemOf({ text, code, option }: InputError, wording = PARAMETER_WORDING) {
  // An option that only the message offers, and that the service lacks, is of no use to a client.
  const isOffered = option !== undefined && (code === 'invalid-option' || wording.has(option));
  return { status: STATUSES[code], detail: word(text, wording), code, option: isOffered ? option : undefined };
}

/** For a problem that is HTTP's own, such as `unauthorized`. */
const codeOf = (status: number) =>
  Object.entries(STATUSES).find(([, own]) => own === status)?.[0] ??
  STATUS_CODES[status]?.toLowerCase().replaceAll(' ', '-');

export function problemText(error: Error): string {
  const status = statusOf(error);
  let detail = status === 500 ? 'The request failed. The cause is in the server log.' : error.message;
  if (error instanceof URIError) detail = `${detail}. Percent-encode the path as UTF-8, and a % itself as %25.`;
  const members = error instanceof HttpError ? error.members : error instanceof InputError && problemOf(error);
  return JSON.stringify({
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    detail,
    code: codeOf(status),
    ...members,
    missing: error instanceof MissingItems ? error.missing : undefined,
  });
}

export const sendProblem: ErrorRequestHandler = (error, request, response, _next) => {
  const status = statusOf(error);
  response.locals.error = error;
  // Half an answer must not look like a whole one.
  if (response.headersSent) return void response.destroy();
  // A query that was stopped because its client left is no failure, and must not be counted as one.
  if (status === 503 && request.socket.destroyed) return;
  if (status === 503) response.setHeader('Retry-After', '1');
  response.statusCode = status;
  response.setHeader('Content-Type', 'application/problem+json');
  response.end(problemText(error));
};
