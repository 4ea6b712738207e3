// How often a caller without the key may ask. Each has a bucket that fills at a steady rate, and a request takes one from it.
import type { Request } from 'express';
import ipaddr from 'ipaddr.js';
import { BoundedCache } from '../../core/cache.ts';
import { InputError, show } from '../../core/errors.ts';

export const RATE_LIMITS = {
  /** Requests a second. */
  default: 100,
  /** A bucket holds the requests of this many seconds. */
  burstSeconds: 10,
  /** Past this many callers, those who were seen longest ago start again with full buckets. */
  callers: 200_000,
} as const;

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

const PRIVATE = new Set(['loopback', 'private', 'linkLocal', 'uniqueLocal', 'carrierGradeNat']);

/** Returns what counts a request, and gives the seconds to wait if it is one too many, or else 0. */
export function createRateLimit(perSecond: number): (caller: string) => number {
  if (typeof perSecond !== 'number' || !(perSecond >= 0)) {
    throw new InputError(`rateLimit must be a number of requests a second, or 0 for none, but got ${show(perSecond)}.`);
  }
  const capacity = Math.max(1, perSecond * RATE_LIMITS.burstSeconds);
  const buckets = new BoundedCache<string, { left: number; at: number }>(RATE_LIMITS.callers);
  return (caller) => {
    if (perSecond === 0 || perSecond === Infinity) return 0;
    const now = performance.now() / 1000;
    const bucket = buckets.get(caller) ?? buckets.set(caller, { left: capacity, at: now });
    bucket.left = Math.min(capacity, bucket.left + (now - bucket.at) * perSecond);
    bucket.at = now;
    if (bucket.left < 1) return (1 - bucket.left) / perSecond;
    bucket.left--;
    return 0;
  };
}

function parseProxy(text: string): Range {
  if (ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  const address = addressIn(text);
  if (address) return [address, address.kind() === 'ipv4' ? 32 : 128];
  throw new InputError(`${show(text)} is no address or range. Give one such as 203.0.113.7 or 203.0.113.0/24.`);
}

/** Some proxies add the client's port. */
function addressIn(text: string): Address | undefined {
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/** One IPv6 subscriber has a whole /64. */
const nameOf = (address: Address) =>
  address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString();

/**
 * Returns what names the client of a request. Each proxy adds to X-Forwarded-For the address that it was called from, and
 * the client can write whatever comes before. So the client is the last address there that is no proxy's.
 */
export function createClientNamer(trustedProxies: string[] = []): (request: Request) => string {
  const ranges = trustedProxies.map(parseProxy);
  const isProxy = (address: Address) =>
    PRIVATE.has(address.range()) || ranges.some((range) => range[0].kind() === address.kind() && address.match(range));
  const peers = new WeakMap<object, { name: string; isProxy: boolean }>();

  return (request) => {
    if (request.app.get('trust proxy')) {
      const address = addressIn(request.ip ?? '');
      if (address) return nameOf(address);
    }
    const { socket, headers } = request;
    let peer = peers.get(socket);
    if (peer === undefined) {
      const address = addressIn(socket.remoteAddress ?? '');
      // A Unix socket has no address.
      peer = address ? { name: nameOf(address), isProxy: isProxy(address) } : { name: '', isProxy: true };
      peers.set(socket, peer);
    }
    let { name } = peer;
    const forwarded = peer.isProxy ? (headers['x-forwarded-for'] as string | undefined) : undefined;
    for (const hop of forwarded?.split(',').slice(-16).reverse() ?? []) {
      const address = addressIn(hop);
      if (address) name = nameOf(address);
      if (!address || !isProxy(address)) break;
    }
    return name;
  };
}
