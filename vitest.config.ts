import { defineConfig } from 'vitest/config';

const isOption = (name: string) => name.startsWith('NEARMOST_');

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests must never reach the store, or use the key or the options, of whoever runs them.
    env: Object.fromEntries(Object.keys(process.env).flatMap((name) => (isOption(name) ? [[name, '']] : []))),
  },
});
