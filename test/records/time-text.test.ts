import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { readWrittenTime } from '../../src/core/time-text.js';
import { createDateReader, createTimestampReader } from '../../src/records/time-value.js';

const inUtc = createTimestampReader({}, 'UTC');

test.each([
  '2026-09-05',
  '2026/9/5',
  '2026.09.05',
  '2026-Sep-05',
  '20260905',
  '05-SEP-2026',
  '05Sep2026',
  '5 September 2026',
  '5th of September, 2026',
  '5. Sept. 2026',
  'Sep 5, 2026',
  'Saturday, September 5th 2026',
  '2026-09-05+02:00',
])('%s is a day', (text) => {
  expect(readWrittenTime(text)).toEqual({ wall: Date.UTC(2026, 8, 5), offset: null, hasTime: false });
});

test.each([
  '2026-01-15T20:12',
  '2026-01-15 20:12:00.000000',
  '2026-01-16T01:42:00+05:30',
  '2026-01-15 15:12:00-05',
  '15-Jan-2026 20:12',
  '15/Jan/2026:20:12:00 +0000',
  'Jan 15, 2026 at 8:12 p.m.',
  'Jan 15, 2026, 8:12\u202fPM',
  'Thu, 15 Jan 2026 20:12:00 GMT',
  'Thu, 15 Jan 2026 15:12:00 EST',
  'Thu Jan 15 20:12:00 +0000 2026',
  'Thu Jan 15 2026 21:12:00 GMT+0100 (Central European Standard Time)',
  '20260115T201200Z',
  '20260115201200',
  '/Date(1768507920000)/',
])('%s is an instant', (text) => {
  expect(inUtc(text)).toBe('2026-01-15T20:12:00.000Z');
});

test.each([
  '03/04/2026',
  '25/12/2026',
  '15-Jan-26',
  '2021-02-29',
  '0000-06-15',
  '+020211-03-04',
  '2026-01-15 24:01',
  '2026-01-15 13:00 PM',
  '2026-01-15 10:00 IST',
  '2026-01-15 or so',
  '1768507920',
  '9999-12-31T23:59:59-05:00',
])('%s is refused', (text) => {
  expect(readWrittenTime(text)).toBeNull();
});

test('the zone cannot push a time out of the calendar', () => {
  expect(createTimestampReader({}, 'America/New_York')('9999-12-31 23:00')).toBeNull();
  expect(createTimestampReader({}, 'Asia/Tokyo')('0001-01-01 00:00')).toBeNull();
  expect(inUtc('0021-03-04')).toBe('0021-03-04T00:00:00.000Z');
});

test('a wall time that occurs twice is the earlier instant', () => {
  expect(createTimestampReader({}, 'Europe/Vienna')('2025-10-26 02:30')).toBe('2025-10-26T00:30:00.000Z');
});

test('an instant in a date field is its day in the zone', () => {
  expect(createDateReader({}, 'Asia/Kolkata')('2026-01-15T20:00:00Z')).toBe('2026-01-16');
});

test.each([
  [['unix'], '-1', '1969-12-31T23:59:59.000Z'],
  [['unix'], '-0.00025', '1969-12-31T23:59:59.99975Z'],
  [['unix'], '1.001', '1970-01-01T00:00:01.001Z'],
  [['unix', 'unix_ms'], '1768507920000', '2026-01-15T20:12:00.000Z'],
  [['MM/dd/yyyy'], '03/04/2026', '2026-03-04T00:00:00.000Z'],
  [['MM/dd/yyyy'], '2026-03-04', '2026-03-04T00:00:00.000Z'],
  [["yyyy-MM-dd'T'HH:mm:ss'Z'"], '2026-03-04T05:06:07Z', '2026-03-04T05:06:07.000Z'],
  [['dd-MMM-yy h:mm a ZZ'], '04-Sept-26 1:00 PM +02:00', '2026-09-04T11:00:00.000Z'],
  [['dd/MM/yyyy'], '31/02/2026', null],
])('format %j reads %s', (formats, text, expected) => {
  expect(createTimestampReader({ format: formats }, 'UTC')(text)).toBe(expected);
});

test('whatever Luxon spells is read back as the same instant', () => {
  const spellings = ["yyyy-MM-dd'T'HH:mm:ssZZ", 'EEE, dd MMM yyyy HH:mm:ss ZZZ', 'MMMM d, yyyy h:mm:ss a ZZ'];
  const seconds = fc.integer({ min: -62_135_000_000, max: 253_402_000_000 });
  const zones = fc.constantFrom('UTC', 'UTC+5:45', 'UTC-11');
  fc.assert(
    fc.property(seconds, zones, fc.constantFrom(...spellings), (second, zone, format) => {
      const text = DateTime.fromSeconds(second, { zone, locale: 'en-US' }).toFormat(format);
      expect(inUtc(text)).toBe(new Date(second * 1000).toISOString());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a remembered day gives the timestamp that reading the whole text does', () => {
  const days = ['2026-09-05', '05-Sep-2026', '2026/Sep/05', '2026-02-30', '9999-12-31', '20260905T09', '0001-01-01'];
  const clocks = ['00:00', '09:30:07', '23:59:59.999', '24:00', '12:60', '12:00:60', '12:00:00.1234'];
  const zones = ['', 'Z', '+05:30', '-08:00', '+19:00'];
  for (const text of days.flatMap((day) => clocks.flatMap((clock) => zones.map((zone) => `${day} ${clock}${zone}`)))) {
    const whole = readWrittenTime(text);
    expect(Date.parse(inUtc(text)), text).toBe(whole ? whole.wall - (whole.offset ?? 0) : Number.NaN);
  }
});
