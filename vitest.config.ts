import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests must never reach the database, or use the key, of whoever runs them.
    env: { NEARMOST_DATABASE_URL: '', NEARMOST_API_KEY: '' },
  },
});
