// Host names and origins, in the one form in which browsers send them.
import { isIP } from 'node:net';
import type { Request } from 'express';
import { InputError, show } from '../../core/errors.ts';

export const urlOf = (text: string) => (URL.canParse(text) ? new URL(text) : undefined);

export const isLoopback = (address: string) =>
  isIP(address) !== 0 && (address === '::1' || /^(::ffff:)?127\./i.test(address));

/** The name in a Host header, without its port. */
export function hostName(header: string): string | undefined {
  return /^([\w.-]+?|\[[\da-f:.]+\])\.?(?::\d*)?$/i.exec(header)?.[1].toLowerCase();
}

const withoutBrackets = (name: string) => name.replace(/^\[|\]$/g, '');

export const isLocalhost = (name: string) =>
  name === 'localhost' || name.endsWith('.localhost') || isLoopback(withoutBrackets(name));

/** No one else's DNS server decides where these lead. */
export const isFixedName = (name: string) => isLocalhost(name) || isIP(withoutBrackets(name)) !== 0;

/** The host that the client asked for, with its port. This is Express 5's `request.host`; Express 4's drops the port. */
export function requestHost(request: Request): string | undefined {
  const forwarded = request.get('X-Forwarded-Host');
  const isTrusted = forwarded && request.app.get('trust proxy fn')(request.socket.remoteAddress, 0);
  return isTrusted ? forwarded.split(',')[0].trim() : request.headers.host;
}

/** A name to allow, given with or without a scheme and a port. A leading dot takes in its subdomains. */
export function parseHost(text: string): string {
  if (text === '*') return text;
  const name = hostName(urlOf(text.includes('://') ? text : `http://${text.replace(/^\*\./, '.')}`)?.host ?? '');
  if (name === undefined) throw new InputError(`${show(text)} is not a host name. Give one such as maps.example.com.`);
  return name;
}

export function parseOrigin(text: string): string {
  if (text === '*') return text;
  const url = urlOf(text);
  if (!url?.host || url.host.includes('*') || url.pathname.length > 1 || url.search || url.username) {
    throw new InputError(`${show(text)} is not an origin. Give one such as https://app.example.com, with no path.`);
  }
  return `${url.protocol}//${url.host}`;
}

export function checkPublicUrl(text: string): string {
  const url = urlOf(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new InputError(`The public URL must be like https://example.com/geo, but got ${show(text)}.`);
  }
  return url.href.replace(/\/+$/, '');
}

/** Its origin goes into a Content-Security-Policy, where only a plain host name may stand. */
export function checkBasemap(text: string): string {
  const url = urlOf(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || !hostName(url.host)) {
    throw new InputError(
      `The basemap must be a style's URL, like https://example.com/style.json, but got ${show(text)}.`,
    );
  }
  return url.href;
}
