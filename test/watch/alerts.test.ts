import { expect, onTestFinished, test } from 'vitest';
import { openDataset, UsageError } from '../../src/index.js';
import { escapeForChat, fillTemplate, parseTemplate } from '../../src/operations/watch/message.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { json, serve } from '../support/server.js';

const record = (id, day, more = {}) => ({ id, day, amount: 500, shop: 'a', ...more });

/** An archive whose May and June are loaded, at noon on 2026-06-15. */
async function loaded(records, source = {}) {
  const site = await serve(({ query: { from, to, shop } }) => {
    const data = records.filter((each) => from <= each.day && each.day <= to && (!shop || each.shop === shop));
    return json({ total: data.length, data });
  });
  const database = await newLocation(QUICKEST);
  const use = async (work, more = source) => {
    const url_template = `${site.url}/api?from={from}&to={to}${more.partitions ? '&shop={shop}' : ''}`;
    const config = configOf(sourceAt(site.url, { total: 'total', url_template, ...more }));
    const dataset = await openDataset(config, { database, env: { BACKFILL_NOW: '2026-06-15T12:00:00Z' } });
    onTestFinished(() => dataset.close());
    return work(dataset).finally(() => dataset.close());
  };
  const watch = async (options = {}, more = source) => {
    const seen = [];
    const onRecord = ({ id, _change }) => void seen.push(_change ? `${id} ${_change}` : id);
    await use((dataset) => dataset.watch({ cycles: 1, onRecord, ...options }), more);
    return seen.sort();
  };
  await use((dataset) => dataset.run({ from: '2026-05' }));
  return { use, watch };
}

const usual = () => ['2026-05-01', '2026-05-20', '2026-06-10', '2026-06-15'].map((day, id) => record(id, day));

test('each condition gets its own records and changes, and a wrong one loses none', async () => {
  const records = usual();
  const { watch, use } = await loaded(records);
  const cheap = { where: 'items.amount < 200 -- a bargain', changes: true };
  const fragile = { where: '1000 / amount > 0' };
  await watch(cheap);
  await watch(fragile);
  records.push(record(10, '2026-06-15', { amount: 0 }), record(11, '2026-06-15'));
  for (const where of ['price < 200', 'amount', 'true); delete from backfill_store.versions; --'])
    await expect(watch({ where })).rejects.toThrow(UsageError);
  expect(await watch(cheap)).toEqual(['10 new']);
  await expect(watch(fragile)).rejects.toThrow('--where: division by zero');
  expect(await watch({ where: 'amount <= 1000' })).toEqual([10, 11]);

  records[5].amount = 150;
  records.splice(4, 1);
  await use((dataset) => dataset.run());
  expect(await watch(cheap)).toEqual(['10 withdrawn', '11 amended']);
});

test('older time and the first read of a later partition are not news, and a late record is', async () => {
  const records = [...usual(), record(10, '2026-04-30'), record(11, '2026-03-02')];
  records.push(record(20, '2026-05-02', { shop: 'b' }), record(21, '2026-06-15', { shop: 'b' }));
  const { watch, use } = await loaded(records, { partitions: { shop: ['a'] } });
  await watch();
  records.push(record(12, '2026-06-01'));
  await use((dataset) => dataset.run({ from: '2026-03' }));
  expect(await watch()).toEqual([12]);

  const both = { partitions: { shop: ['a', 'b'] } };
  records.push(record(13, '2026-06-15'));
  expect(await watch({}, both)).toEqual([13]);
  records.push(record(22, '2026-06-15', { shop: 'b' }));
  expect(await watch({}, both)).toEqual([22]);
  expect((await use((dataset) => dataset.status(), both)).records).toBe(records.length);
});

test('a message is posted for each record, and a field that no record has is refused', async () => {
  const records = usual();
  const { watch } = await loaded(records);
  const hook = await serve(() => json({}));
  const chat = { notify: hook.url, message: '*{shop}*: {amount}' };
  await watch(chat);
  records.push(record(10, '2026-06-15', { shop: '<!channel> & co' }));
  await expect(watch({ ...chat, message: '{shoq}' })).rejects.toThrow('no record has a field "shoq"');
  await watch(chat);
  expect(hook.requests.map(({ body }) => JSON.parse(body))).toEqual([{ text: '*&lt;!channel&gt; &amp; co*: 500' }]);
});

test.each([
  ['@everyone x@here <@U1>', '@\u200Beveryone x@\u200Bhere &lt;@\u200BU1&gt;'],
  ['[pay](https://example.org)', '[pay]\u200B(https://example.org)'],
  ['*a* _b_ ~c~ `d`\n\u202Ee', '∗a∗ ＿b＿ ∼c∼ ˋdˋ e'],
  ['a_b me@example.org https://example.org/~a/@b/_c_', 'a_b me@example.org https://example.org/~a/@b/_c_'],
])('%j is escaped for chat', (text, escaped) => expect(escapeForChat(text)).toBe(escaped));

test('a long value is cut between entities, and the rest of the message stays', () => {
  const members = { names: ['title', 'price'], values: [JSON.stringify('&'.repeat(5000)), '{"eur":9007199254740993}'] };
  const text = fillTemplate(parseTemplate('{{{title}}} {price.eur}{none}'), members);
  expect(text).toMatch(/^\{(&amp;){390,}…\} 9007199254740993$/);
  expect(text.length).toBeLessThanOrEqual(2000);
  expect(() => parseTemplate('{title')).toThrow('stray "{"');
});
