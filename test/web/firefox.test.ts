// The page in a second browser, driven by WebDriver BiDi.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { launch } from 'puppeteer-core';
import { expect, onTestFinished } from 'vitest';
import { place, startApi } from '../support/api.ts';
import { listed } from '../support/page.ts';
import { findOnPath, goWithout, testWith } from '../support/programs.ts';

const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** Headless Firefox has no WebGL without a display, where Mesa draws it in software. */
async function startDisplay() {
  const xvfb = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void xvfb.kill());
  const [number] = await once(xvfb.stdout, 'data');
  return `:${String(number).trim()}`;
}

/** Whatever Firefox asks of another host goes to a proxy of the test's own, which hangs up. It looks up no names. */
async function openInFirefox(url) {
  const proxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const { port } = proxy.address();
  const browser = await launch({
    browser: 'firefox',
    executablePath: findOnPath('firefox-esr'),
    headless: false,
    env: { ...process.env, DISPLAY: await startDisplay(), MOZ_ENABLE_WAYLAND: '0' },
    timeout: 60_000,
    extraPrefsFirefox: {
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.failover_direct': false,
      'network.proxy.allow_bypass': false,
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
      'webgl.force-enabled': true,
    },
  });
  onTestFinished(async () => {
    await browser.close();
    proxy.close();
  });
  const [page] = await browser.pages();
  const errors = [];
  page.on('pageerror', (error) => errors.push(String(error)));
  await page.goto(url);
  const textOf = (selector) => page.$eval(selector, ({ textContent }) => textContent);
  return { page, errors, textOf };
}

testWith(
  'firefox-esr',
  'Firefox draws the map, answers a click and follows a write',
  async (context) => {
    if (!findOnPath('Xvfb')) goWithout('Xvfb', context);
    const api = await startApi();
    await api.fill('row', [place('w', 0, -1, { kind: 'west' }), place('e', 0, 1, { kind: 'east' })], { label: 'kind' });
    const { page, errors, textOf } = await openInFirefox(`${api.url}/#k=1&lat=0&lon=-0.5&map=6/0/0`);
    await soon(async () => (await textOf('#legend-labels')) || textOf('#notice')).toBe('eastwest');
    await soon(() => listed(page)).toEqual(['w']);
    const width = await page.$eval('#map', ({ clientWidth }) => clientWidth);
    await page.click('#map', { offset: { x: width / 2 + 100, y: 200 } });
    await soon(() => listed(page)).toEqual(['e']);
    await api.call('DELETE', '/collections/row/items/e');
    await soon(() => textOf('#verdict strong')).toBe('west');
    expect(errors).toEqual([]);
  },
  120_000,
);
