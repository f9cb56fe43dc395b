// Removes the last build, so that no output of a deleted or moved source file stays in it.
import { rmSync } from 'node:fs';
import { packageFile } from '../src/core/package-file.js';

rmSync(packageFile('dist'), { recursive: true, force: true });
