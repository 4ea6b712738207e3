import type { Response } from 'express';
import { HttpError } from '../problems.ts';

const REFUSALS: Record<number, string> = {
  412: "The file has changed, which the request's condition rules out. Ask again without it.",
  416: 'The Range lies past the end of the file. Ask again without it.',
};

/** Sends a file that ships with the service, honouring ranges and conditions. */
export function sendStaticFile(response: Response, root: string, file: string, headers?: object): Promise<undefined> {
  return new Promise((resolve, reject) => {
    response.sendFile(file, { root, headers: { ...headers } }, (error?: Error & { status?: number }) => {
      if (!error || response.destroyed) return resolve(undefined);
      const { status = 500 } = error;
      // These were set for the file, and would let a cache take the refusal for it.
      if (!response.headersSent)
        for (const name of ['ETag', 'Last-Modified', 'Cache-Control']) response.removeHeader(name);
      reject(status in REFUSALS ? new HttpError(status, REFUSALS[status]) : error);
    });
  });
}
