// The benchmark's made-up archive: insider filings of 13 fields, spelled as an exchange would.
export const DAY = 86_400_000;
export const FIRST_DAY = '2006-01-01';
export const LAST_DAY = '2025-12-31';
export const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export const FIELDS = [
  'symbol',
  'company',
  'acqName',
  'personCategory',
  'secType',
  'secAcq',
  'secVal',
  'transactionType',
  'acqMode',
  'heldAfter',
  'acqFromDt',
  'intimDt',
  'date',
] as const;
export type Filing = Record<(typeof FIELDS)[number], string>;

/** Without a `total`, every window needs evidence from other answers. */
export const configFor = (url: string, http = {}, window = {}, total?: string) => ({
  dataset: 'filings',
  timezone: 'Asia/Kolkata',
  time: 'date',
  key: ['symbol', 'intimDt', 'acqName', 'secAcq'],
  fields: {
    symbol: { type: 'text', case: 'upper' },
    acqName: 'text',
    secAcq: 'number',
    secVal: 'number',
    intimDt: 'date',
    date: 'timestamp',
  },
  null_values: ['', '-'],
  sources: [
    {
      name: 'exchange',
      url_template: `${url}?from={from}&to={to}`,
      records: 'data',
      total,
      window,
      http: { delay: 0, ...http },
    },
  ],
});

export const dayOf = (instant: number) => new Date(instant).toISOString().slice(0, 10);

/** The URLs that a script asks for: 180 days each, as `backfill` does by default. */
export function* windowUrls(url: string) {
  const last = Date.parse(LAST_DAY);
  for (let from = Date.parse(FIRST_DAY); from <= last; from += 180 * DAY) {
    yield `${url}?from=${dayOf(from)}&to=${dayOf(Math.min(from + 179 * DAY, last))}`;
  }
}

const TREES = ['Alder', 'Birch', 'Cedar', 'Elm', 'Hazel', 'Larch', 'Maple', 'Rowan', 'Teak', 'Willow'];
const TRADES = ['Cement', 'Finance', 'Foods', 'Motors', 'Pharma', 'Power', 'Steel', 'Textiles'];
const HOLDERS = ['Family Trust', 'Holdings Private Limited', 'Employee Welfare Fund', 'Investments LLP'];
const CATEGORIES = ['Promoters', 'Promoter Group', 'Director', 'Employees/Designated Employees', '-'];
const MODES = ['Market Purchase', 'Market Sale', 'ESOP', 'Off Market', 'Gift', 'Pledge Creation'];

const two = (number: number) => String(Math.floor(number)).padStart(2, '0');

function spellDay(instant: number) {
  const date = new Date(instant);
  return `${two(date.getUTCDate())}-${MONTHS[date.getUTCMonth()]}-${date.getUTCFullYear()}`;
}

/** Few at weekends, more with the years and after each quarter. */
function weightOf(day: number, age: number, random: () => number) {
  const date = new Date(day);
  const season = date.getUTCMonth() % 3 === 1 ? 1.4 : 0.9;
  return (date.getUTCDay() % 6 === 0 ? 0.1 : 1) * (1 + age) * season * (0.5 + random());
}

/** The filings of each day, `count` in all and the same every time. No two share a key or a timestamp. */
export function* filingsByDay(count: number) {
  let state = 2006;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = (list: string[]) => list[below(list.length)] as string;

  function filing(day: number, place: number, second: number): Filing {
    const [tree, trade, number] = [pick(TREES), pick(TRADES), below(20)];
    const shares = 10_000 * below(50) + place + 1;
    return {
      symbol: `${tree}${trade.slice(0, 3)}${number}`.toUpperCase(),
      company: `${tree} ${trade} ${number} Limited`,
      acqName: `${pick(TREES)} ${pick(TREES)} ${pick(HOLDERS)}`,
      personCategory: pick(CATEGORIES),
      secType: 'Equity Shares',
      secAcq: String(shares),
      secVal: random() < 0.1 ? '-' : String(shares * (10 + below(900))),
      transactionType: pick(['Buy', 'Sell']),
      acqMode: pick(MODES),
      heldAfter: (random() * 40).toFixed(2),
      acqFromDt: spellDay(day - (2 + below(9)) * DAY),
      intimDt: spellDay(day - DAY),
      date: `${spellDay(day)} ${two(second / 3600)}:${two((second / 60) % 60)}:${two(second % 60)}`,
    };
  }

  const first = Date.parse(FIRST_DAY);
  const length = (Date.parse(LAST_DAY) - first) / DAY + 1;
  const weights = Array.from({ length }, (_, index) => weightOf(first + index * DAY, index / length, random));
  const total = weights.reduce((sum, weight) => sum + weight);
  let [weighed, made] = [0, 0];
  for (const [index, weight] of weights.entries()) {
    weighed += weight;
    const size = Math.round((count * weighed) / total) - made;
    const step = Math.floor(86_400 / size);
    made += size;
    yield Array.from({ length: size }, (_, place) => filing(first + index * DAY, place, place * step + below(step)));
  }
}
