import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, inject, onTestFinished } from 'vitest';
import { openDatabase } from '../../src/store/db/database.js';

const serverUrl = inject('postgresUrl');
export const hasPostgres = Boolean(serverUrl);
/** The kind of database for a test whose subject is not the database. A server is far quicker to open. */
export const QUICKEST = hasPostgres ? 'server' : 'embedded';

export async function queryServer(url, text) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

async function makeLocation(kind) {
  if (kind === 'embedded') {
    const directory = mkdtempSync(join(tmpdir(), 'backfill-test-'));
    return { location: directory, remove: () => rmSync(directory, { recursive: true, force: true }) };
  }
  const name = `backfill_test_${randomBytes(6).toString('hex')}`;
  await queryServer(serverUrl, `create database ${name}`);
  return {
    location: Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href,
    remove: () => queryServer(serverUrl, `drop database ${name} with (force)`),
  };
}

let template: Promise<string> | undefined;

async function makeTemplate() {
  const directory = mkdtempSync(join(inject('scratch'), 'template-'));
  await (await openDatabase(directory)).close();
  return directory;
}

/** An embedded database starts as a copy of one that is migrated. On a server that would save little. */
async function makeQuickLocation(kind) {
  const made = await makeLocation(kind);
  if (kind === 'embedded') {
    template ??= makeTemplate();
    cpSync(await template, made.location, { recursive: true });
  }
  return made;
}

function forTest({ location, remove }) {
  onTestFinished(async () => void (await remove()));
  return location;
}

/** An empty directory (`embedded`) or the URL of an empty database (`server`), removed after the test. */
export const newLocation = async (kind) => forTest(await makeLocation(kind));

/** Closed after the test. */
export async function openForTest(location) {
  const database = await openDatabase(location);
  onTestFinished(() => database.close());
  return database;
}

export const newDatabase = async (kind) => openForTest(forTest(await makeQuickLocation(kind)));

/** Declares the same tests once for each kind of database. */
export function onBothDatabases(declare) {
  describe('embedded', () => declare('embedded'));
  describe.skipIf(!hasPostgres)('server', () => declare('server'));
}

/**
 * For tests that should not depend on the kind of database. They run on the quickest, and on both where
 * TEST_BOTH_DATABASES is set, as it is in CI.
 */
export function onQuickestDatabase(declare) {
  if (process.env.TEST_BOTH_DATABASES) onBothDatabases(declare);
  else describe(QUICKEST, () => declare(QUICKEST));
}

/** One database for all tests of a `describe`, which is far quicker. Give each test a dataset of its own. */
export function sharedDatabase(kind) {
  let made: Awaited<ReturnType<typeof makeLocation>>;
  let database: Awaited<ReturnType<typeof openDatabase>>;
  beforeAll(async () => {
    made = await makeQuickLocation(kind);
    database = await openDatabase(made.location);
  });
  afterAll(async () => {
    await database?.close();
    await made?.remove();
  });
  return () => database;
}
