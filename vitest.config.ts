import { defineConfig } from 'vitest/config';
import { NODE_FLAGS } from './test/support/node-flags.js';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/postgres.ts'],
    // One process runs many files, so modules load once. A test must undo what it changes in the process.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    execArgv: NODE_FLAGS,
    // The default leaves one core free, which is half of a small machine.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
