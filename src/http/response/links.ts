// Links are absolute, as OGC clients expect.
import { requestHost } from '../access/origins.ts';
import { searchOf } from '../request/parameters.ts';
import type { Call } from '../route.ts';

/** With no final slash. The protocol and host come from X-Forwarded headers if the app trusts its proxy. */
export const rootUrl = ({ publicUrl, request }: Call) =>
  publicUrl ?? `${request.protocol}://${requestHost(request) ?? 'localhost'}${request.baseUrl}`;

export const collectionUrl = (call: Call, name: string) => `${rootUrl(call)}/collections/${encodeURIComponent(name)}`;

export const itemUrl = (call: Call, id: string) =>
  `${collectionUrl(call, call.params.name)}/items/${encodeURIComponent(id)}`;

export const link = (rel: string, type: string, href: string) => ({ rel, type, href });

/** This request's URL, or that of its page at another cursor. */
export function pageUrl(call: Call<{ cursor?: string }>, cursor?: string): string {
  let search = searchOf(call.request.url);
  if (cursor !== undefined) {
    if (call.query.cursor !== undefined) {
      const others = new URLSearchParams(search);
      others.delete('cursor');
      search = others.toString();
    }
    search += `${search && '&'}cursor=${cursor}`;
  }
  return `${rootUrl(call)}${call.request.path}${search && '?'}${search}`;
}
