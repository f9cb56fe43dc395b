import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';
import type { Environment } from '../../../config/environment.js';
import { CannotRunError, messageOf, UsageError } from '../../../core/errors.js';
import { excerpt } from '../../../records/text.js';
import { QUOTED_LENGTH } from '../body-text.js';

export type Chromium = Browser;

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'microsoft-edge'];
const MAC_APPS = ['Chromium', 'Google Chrome', 'Microsoft Edge'];
const WINDOWS_APPS = [
  'Chromium/Application/chrome.exe',
  'Google/Chrome/Application/chrome.exe',
  'Microsoft/Edge/Application/msedge.exe',
];

/** The client makes every request of a page, so Chromium's own network access is switched off. */
const FLAGS = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

/** Where to look, best first. */
export function browserPlaces(env: Environment, platform: NodeJS.Platform): string[] {
  const chosen = env.BACKFILL_BROWSER?.trim();
  const onPath = (command: string) =>
    (env.PATH ?? env.Path ?? '')
      .split(delimiter)
      .filter(Boolean)
      .map((directory) => join(directory, platform === 'win32' ? command.replace(/(\.exe)?$/i, '.exe') : command));
  if (chosen) return /[\\/]/.test(chosen) ? [chosen] : onPath(chosen);
  const under = (roots: (string | undefined)[], paths: string[]) =>
    paths.flatMap((path) => roots.flatMap((root) => (root ? [join(root, path)] : [])));
  const macApps = MAC_APPS.map((name) => `Applications/${name}.app/Contents/MacOS/${name}`);
  return [
    ...COMMANDS.flatMap(onPath),
    ...(platform === 'darwin' ? under(['/', env.HOME], macApps) : []),
    ...(platform === 'win32'
      ? under([env.LOCALAPPDATA, env.ProgramFiles, env['ProgramFiles(x86)']], WINDOWS_APPS)
      : []),
  ];
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export async function launchChromium(env: Environment): Promise<Chromium> {
  const executablePath = browserPlaces(env, process.platform).find(isProgram);
  if (!executablePath && env.BACKFILL_BROWSER?.trim()) {
    throw new UsageError(
      `BACKFILL_BROWSER is "${env.BACKFILL_BROWSER}", which is no program. Set it to the path of Chromium or Chrome.`,
    );
  }
  if (!executablePath) {
    throw new CannotRunError(
      '`render_mode: browser` needs Chromium or Chrome, and none was found. Install one (Debian: `apt install chromium`), or set BACKFILL_BROWSER to its path.',
    );
  }
  const { chromium } = await import('playwright-core').catch(() => {
    throw new CannotRunError(
      '`render_mode: browser` needs the optional package playwright-core. Run `npm install playwright-core` where backfill is installed.',
    );
  });
  // Playwright must not handle signals, as the caller has work to commit before the process ends.
  const options = { executablePath, args: FLAGS, handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
  try {
    // Containers, and root anywhere, often cannot have Chromium's sandbox.
    const sandboxed = process.getuid?.() !== 0;
    return await chromium.launch({ ...options, chromiumSandbox: sandboxed }).catch((error) => {
      if (!sandboxed || !/sandbox/i.test(messageOf(error))) throw error;
      return chromium.launch(options);
    });
  } catch (error) {
    throw new CannotRunError(
      `The browser ${executablePath} did not start: ${excerpt(messageOf(error), QUOTED_LENGTH)}. Set BACKFILL_BROWSER to a working Chromium or Chrome.`,
    );
  }
}
