// @ts-check
// npm's `prepare` step: builds the package. It is plain JavaScript, because it may run before anything is installed.
//
// To install from a git URL, npm clones the repository and runs `npm install` in the clone. Under --global that inner
// install is global too (https://github.com/npm/cli/issues/8440). It installs no dependencies, and it replaces the
// package's global directory with a link to the clone, which npm then deletes. This script puts both right.
//
// The outer install must not be unpacking dependencies into that directory meanwhile. npm unpacks a package that has
// `bundleDependencies` before all others, so package.json bundles one small dependency.
import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_config_global, npm_config_location, npm_config_allow_scripts, ...localEnv } = process.env;
/** @param {string} command */
const run = (command) => execSync(command, { env: localEnv, stdio: 'inherit' });

const isGlobal = npm_config_global === 'true' || npm_config_location === 'global';
const isInnerInstall =
  '_PACOTE_NO_PREPARE_' in process.env && realpathSync(process.env.INIT_CWD ?? '.') === process.cwd();

if (isGlobal && isInnerInstall) {
  const { name } = JSON.parse(readFileSync('package.json', 'utf8'));
  const lib = process.platform === 'win32' ? '' : 'lib';
  const installed = join(process.env.npm_config_global_prefix ?? '', lib, 'node_modules', name);
  if (realpathSync(installed) === process.cwd()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
  // The outer install runs this script again, and builds then.
  run('npm ci --ignore-scripts --include=dev --include=optional --no-audit --no-fund');
} else run('npm run build');
