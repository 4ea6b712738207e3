import { chromium } from 'playwright-core';
import { findOnPath } from './programs.ts';

/** WebGL is drawn in software. Playwright's own flags already turn off background networking, updates and sync. */
export const launchChromium = () =>
  chromium.launch({
    executablePath: findOnPath('chromium'),
    args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-quic'],
  });
