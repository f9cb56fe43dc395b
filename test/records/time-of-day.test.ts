import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readWrittenTime } from '../../src/core/time-text.js';
import { createTimeParser } from '../../src/records/time-format.js';
import { readingEachDayOnce } from '../../src/records/time-of-day.js';

const two = (most) => fc.nat(most).map((number) => String(number).padStart(2, '0'));
const clock = fc
  .tuple(two(25), two(61), two(61), fc.constantFrom('', '', '', '.250', '.007', '.5', '.123456', ',250', '1'))
  .map(([hour, minute, second, fraction]) => `${hour}:${minute}:${second}${fraction}`);

test.each([
  [null, '2024-03-10T', ['', 'Z', '+05:30', ' PM', ' am', ' x']],
  [null, '10-Mar-2024 ', ['', ' EST']],
  [null, 'Sun Mar 10 ', [' 2024', ' +0100 2024']],
  [null, '9999-12-31T', ['-05:00', '+05:00']],
  [null, '0001-01-01T', ['+05:00']],
  [null, '2024-03-10T1', ['']],
  ['dd.MM.yyyy HH:mm:ss', '10.03.2024 ', ['']],
  ['dd.MM.yyyy HH:ss:mm', '10.03.2024 ', ['']],
  ['yyyy-MM-dd hh:mm:ss a', '2024-03-10 ', [' PM', ' AM']],
  ['yyyy-MM-dd HH:mm:ss z', '2024-03-10 ', [' America/New_York', ' Asia/Kolkata']],
])('times of one day are read as each alone is: %s, %s', (format, before, endings) => {
  const parse = format ? createTimeParser(format) : readWrittenTime;
  const read = readingEachDayOnce(parse);
  fc.assert(
    fc.property(clock, fc.constantFrom(...endings), (time, after) => {
      expect(read(before + time + after)).toEqual(parse(before + time + after));
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('a day is parsed a few times, however many times of day it has', () => {
  let parses = 0;
  const read = readingEachDayOnce((text) => {
    parses++;
    return readWrittenTime(text);
  });
  for (let second = 10; second < 60; second++)
    expect(read(`2024-03-10T08:15:${second}Z`).wall).toBe(Date.UTC(2024, 2, 10, 8, 15, second));
  expect(parses).toBe(5);
});
