// Where a request carries the key or a token.
import type { Request } from 'express';
import { searchOf } from '../request/parameters.ts';
import { wantsStream } from '../response/event-stream.ts';
import type { Route } from '../route.ts';

export interface Credential {
  text: string;
  isFromUrl: boolean;
}

const PARAMETER = 'access_token';

function withoutToken(url: string): string {
  const others = new URLSearchParams(searchOf(url));
  others.delete(PARAMETER);
  return `${url.split('?')[0]}${others.size > 0 ? '?' : ''}${others}`;
}

/**
 * A browser's EventSource can set no header, so a stream may have its token in the URL. It is taken out of there, so that
 * it reaches no link, no message and no log of the app's.
 */
export function takeCredential(request: Request, route?: Route): Credential | undefined {
  const bearer = /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? '')?.[1];
  const inUrl =
    route?.events && wantsStream(request) ? new URLSearchParams(searchOf(request.url)).get(PARAMETER) : null;
  if (inUrl !== null) {
    request.url = withoutToken(request.url);
    request.originalUrl = withoutToken(request.originalUrl);
  }
  const text = bearer ?? inUrl;
  return text === null ? undefined : { text, isFromUrl: bearer === undefined };
}
