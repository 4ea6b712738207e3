// Tells a client on this machine from a stranger whom a proxy, or a rebound page, brings in over loopback.
import type { IncomingMessage } from 'node:http';
import { show } from '../../core/errors.ts';
import { hostName, isLocalhost, isLoopback, urlOf } from './origins.ts';

const PROXY_HEADER = /^((x-)?forwarded.*|via|cdn-loop|x-original-.*|x-envoy-.*|.*(real|client|connecting)-ip)$/;

/**
 * Why a request is not taken for local, or undefined if it is. `isListed` tells other names for this machine.
 * It reads the socket itself, because under Express's `trust proxy` a client can choose its own `request.ip`.
 */
export function whyRemote(request: IncomingMessage, isListed: (name: string) => boolean): string | undefined {
  const { socket, headers, httpVersion } = request;
  if (!isLoopback(socket.remoteAddress ?? '')) return 'it does not come from a loopback address';
  for (const name in headers) if (PROXY_HEADER.test(name)) return `it has a proxy's header, ${show(name)}`;
  const { host } = headers;
  if (host === undefined) return undefined;
  // A bare proxy_pass adds no header and rewrites Host, so its version is all that shows.
  if (httpVersion === '1.0') return 'it is in HTTP/1.0, as nginx forwards requests';
  const name = hostName(host) ?? '';
  if (isLocalhost(name)) return undefined;
  // A proxy that passes Host on names its own port, where a direct client names this one.
  const isDirect = Number(urlOf(`http://${host}`)?.port || 80) === socket.localPort;
  return isDirect && isListed(name) ? undefined : `it is addressed to ${show(host)}`;
}
