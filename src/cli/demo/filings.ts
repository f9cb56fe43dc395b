/** A made-up insider filing. */
export interface Filing {
  readonly id: number;
  readonly symbol: string;
  readonly day: string;
  readonly published: string;
  shares: number;
}

const DAY = 86_400_000;
const SYMBOLS = ['ALDER', 'BIRCH', 'CEDAR', 'ELM', 'HAZEL', 'LARCH', 'MAPLE', 'ROWAN'];

export const addDays = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

/** The same filings every time: on weekdays, more with the years and after each quarter, and public by `last`. */
export function makeFilings(first: string, last: string): Filing[] {
  let state = 2006;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const filings: Filing[] = [];
  for (let day = first, age = 0; day <= last; day = addDays(day, 1), age++) {
    const date = new Date(day);
    if (date.getUTCDay() % 6 === 0) continue;
    const usual = (0.7 + age / 2000) * (date.getUTCMonth() % 3 === 1 ? 1.4 : 0.9);
    for (let left = Math.ceil(random() * 2 * usual); left > 0; left--) {
      const filing = {
        id: 100_000 + filings.length,
        symbol: SYMBOLS[Math.floor(random() * SYMBOLS.length)] ?? '',
        day,
        published: addDays(day, Math.floor(-4 * Math.log(random()))),
        shares: 100 * Math.ceil(random() * 500),
      };
      if (filing.published <= last) filings.push(filing);
    }
  }
  return filings;
}

/** The same filing, as another clerk would type it. */
export const respelled = ({ id, symbol, day, published, shares }: Filing) => ({
  id: `${id.toLocaleString('en-US')}.0`,
  symbol: ` ${symbol.toLowerCase()}`,
  day: new Date(day).toUTCString().slice(5, 16).replaceAll(' ', '-'),
  published,
  shares: shares.toLocaleString('en-US'),
});
