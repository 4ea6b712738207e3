import { expect } from 'vitest';
import { startApi } from './api.ts';

export const KEY = 'a-key-for-tests-of-grants';
export const bearer = (credential: string) => ({ authorization: `Bearer ${credential}` });

/** A router that has a key. `as` gives what calls it with a token for some grants. */
export async function startKeyed(options = {}) {
  const api = await startApi({ apiKey: KEY, rateLimit: 0, ...options });
  const callWith =
    (credential) =>
    (method, path, body?, headers = {}) =>
      api.call(method, path, body, { ...bearer(credential), ...headers });
  const admin = callWith(KEY);

  async function mint(grants, ttl?) {
    const { status, body } = await admin('POST', '/tokens', { grants, ttl });
    expect(status, body.detail).toBe(200);
    return body.token;
  }

  async function fill(name, features, settings?) {
    await admin('PUT', `/collections/${name}`, settings);
    expect((await admin('PUT', `/collections/${name}/items`, features)).status).toBe(200);
  }

  return { ...api, admin, callWith, mint, fill, as: async (...grants) => callWith(await mint(grants)) };
}
