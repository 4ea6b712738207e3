import type { Browser, Page } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import { launchChromium } from './chromium.ts';
import { testWith } from './programs.ts';

let browser: Promise<Browser> | undefined;

afterAll(async () => (await browser)?.close());

/**
 * A test with a fresh page in Chromium. It fails on any error or warning there, a breach of policy included,
 * but for those that match `expected`.
 */
export function testInBrowser(name: string, run: (page: Page) => Promise<unknown>, expected?: RegExp) {
  testWith('chromium', name, async () => {
    browser ??= launchChromium();
    const page = await (await browser).newPage();
    const complaints: string[] = [];
    page.setDefaultTimeout(15_000);
    page.on('pageerror', (error) => complaints.push(String(error)));
    page.on('console', (message) => {
      if (expected?.test(message.text()) || /GPU stall due to ReadPixels/.test(message.text())) return;
      if (['error', 'warning'].includes(message.type())) complaints.push(message.text());
    });
    try {
      await run(page);
    } finally {
      await page.close();
      expect.soft(complaints).toEqual([]);
    }
  });
}
