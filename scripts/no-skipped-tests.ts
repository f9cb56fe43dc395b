// Fails unless every test in a vitest JSON report ran and passed.
import { readFileSync } from 'node:fs';

interface Report {
  testResults: { assertionResults: { status: string; fullName: string }[] }[];
}

const [path = ''] = process.argv.slice(2);
const report: Report = JSON.parse(readFileSync(path, 'utf8'));
const tests = report.testResults.flatMap((file) => file.assertionResults);
const others = tests.filter(({ status }) => status !== 'passed');
for (const { status, fullName } of others) console.error(`${status}: ${fullName}`);
console.log(`${tests.length - others.length} of ${tests.length} tests passed.`);
process.exitCode = tests.length > 0 && others.length === 0 ? 0 : 1;
