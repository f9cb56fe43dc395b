// Fails unless every test in a vitest JSON report ran and passed.
import { readFileSync } from 'node:fs';

const tests = JSON.parse(readFileSync(process.argv[2], 'utf8')).testResults.flatMap((file) => file.assertionResults);
const others = tests.filter(({ status }) => status !== 'passed');
for (const { status, fullName } of others) console.error(`${status}: ${fullName}`);
console.log(`${tests.length - others.length} of ${tests.length} tests passed.`);
process.exitCode = tests.length > 0 && others.length === 0 ? 0 : 1;
