import { afterAll, beforeAll, describe } from 'vitest';
import { startPostgres } from '../support/postgres.ts';
import { describeStore } from './conformance.ts';

let postgres;
let databases = 0;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.remove());

function place() {
  const name = `test_${++databases}`;
  postgres.sql(`CREATE DATABASE ${name}`);
  return { database: postgres.url.replace(/postgres$/, name) };
}

describe('conformance', () => describeStore(place));
