import { type Browser, chromium } from 'playwright-core';
import { findProgram } from './programs.js';

export const CHROMIUM = findProgram('chromium', 'chromium-browser', 'google-chrome');

export const launchBrowser = (): Promise<Browser> =>
  chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
