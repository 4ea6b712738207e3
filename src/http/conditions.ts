// ETags and conditional requests (RFC 9110, section 13).
import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { featureText } from '../collection/feature.ts';
import type { Item } from '../collection/item.ts';
import type { Precondition } from '../collection/planner.ts';

export const versionTag = (version: number) => `"${version}"`;

/** For an item of a file, whose version says nothing of edits made to the file between two runs. */
export const contentTag = (item: Item) => `"${createHash('sha256').update(featureText(item)).digest('base64url')}"`;

function names(header: string, tag: string | undefined, allowsWeak: boolean): boolean {
  if (tag === undefined) return false;
  const listed = header.split(',').map((entry) => entry.trim());
  return listed.includes('*') || listed.includes(tag) || (allowsWeak && listed.includes(`W/${tag}`));
}

/** `tag` is undefined if there is no such item. */
export const meetsIfMatch = ({ headers }: IncomingMessage, tag: string | undefined) =>
  headers['if-match'] === undefined || names(headers['if-match'], tag, false);

export const meetsIfNoneMatch = ({ headers }: IncomingMessage, tag: string | undefined) =>
  headers['if-none-match'] === undefined || !names(headers['if-none-match'], tag, true);

export function preconditionOf(request: IncomingMessage): Precondition {
  return (version) => {
    const tag = version === undefined ? undefined : versionTag(version);
    return meetsIfMatch(request, tag) && meetsIfNoneMatch(request, tag);
  };
}
