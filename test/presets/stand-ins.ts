// Each answers as its source does, with made-up rows and smaller limits.
import { DateTime } from 'luxon';
import { html, json, reply, status } from '../support/server.js';
import { atTimes, DAY, dayOf, isoOf, NOW, onDays } from './support.js';

/** The sizes of the stand-ins' pages and caps. */
export const PAGE = 20;
export const CAP = 100;

const spell = (at, format, zone = 'UTC') => DateTime.fromMillis(at, { zone, locale: 'en-US' }).toFormat(format);
const slice = (rows, at, size = PAGE) => rows.slice(Number(at), Number(at) + Number(size));

/** Once, as its `number`th answer, the source gives `trouble`. */
export function troubled(handle, number, trouble) {
  let count = 0;
  return (request) => (++count === number ? trouble : handle(request));
}

export const nse = (all) => {
  const day = (text) => text.split('-').reverse().join('-');
  return ({ path, query, headers }) => {
    if (!headers['user-agent'].startsWith('Mozilla/') || !headers['accept-language']) return status(403);
    if (path.startsWith('/companies-listing/'))
      return reply('<html></html>', 'text/html', 200, { 'set-cookie': 'nsit=1; Path=/' });
    if (headers.cookie !== 'nsit=1' || !headers.referer) return status(401);
    const isNew = path.endsWith('-gg');
    const rows = onDays(all, day(query.from_date), day(query.to_date)).filter(({ at, n }) =>
      dayOf(at) === '2026-05-01' || dayOf(at) === '2026-05-02'
        ? n % 2 === Number(isNew)
        : isNew === dayOf(at) > '2026-05',
    );
    const data = rows.reverse().map(({ n, at }) =>
      isNew
        ? {
            appId: String(n),
            prevAppId: null,
            symbol: 'ACME',
            broadcastDateTime: spell(at, 'dd-MMM-yyyy HH:mm:ss'),
            xmlFileName: `/${n}.xml`,
          }
        : {
            did: String(n),
            symbol: 'ACME',
            date: spell(at, 'dd-MMM-yyyy HH:mm'),
            secAcq: n % 4 ? '.05' : 'Nil',
            intimDt: '-',
          },
    );
    return json(isNew ? { data } : { acqNameList: [], data });
  };
};

export const usgs =
  (all) =>
  ({ query }) => {
    const rows = atTimes(all, query.starttime, query.endtime).reverse();
    if (rows.length > CAP)
      return reply(`Error 400: ${rows.length} matching events exceeds search limit`, 'text/plain', 400);
    const features = slice(rows, 0, query.limit ?? CAP).map(({ n, at }) => ({
      type: 'Feature',
      properties: {
        mag: 1.5,
        magType: 'ml',
        status: 'reviewed',
        place: 'Nowhere',
        time: at,
        updated: at + DAY,
        type: 'earthquake',
      },
      geometry: { type: 'Point', coordinates: [10.5, -20.25, 3] },
      id: String(n),
    }));
    return json({ type: 'FeatureCollection', metadata: { count: features.length }, features });
  };

export const federalRegister =
  (all) =>
  ({ query }) => {
    const [from, to] = ['gte', 'lte'].map((end) => query[`conditions[publication_date][${end}]`]);
    const rows = onDays(all, from, to).slice(0, CAP);
    const size = query.per_page >= 2 && query.per_page <= 2000 ? query.per_page : 20;
    const at = (query.page - 1) * size;
    const results = slice(rows, query.page > 50 || at >= CAP ? 0 : at, size).map(({ n, at }) => ({
      document_number: String(n),
      publication_date: dayOf(at),
      type: 'Notice',
    }));
    return json({ count: rows.length, ...(rows.length > 0 && { results }) });
  };

export const edgar =
  (all) =>
  ({ query, headers }) => {
    if (!headers['user-agent'].includes('@'))
      return html('Your request originates from an undeclared automated tool', 403);
    if (Number(query.from) + PAGE > CAP) return json({ error: { type: 'illegal_argument_exception' } });
    const rows = onDays(all, query.startdt, query.enddt).sort((a, b) => ((a.n * 7919) % 1009) - ((b.n * 7919) % 1009));
    const hits = slice(rows, query.from).map(({ n, at }) => ({
      _index: 'edgar_file',
      _id: String(n),
      _score: rows.length / 7,
      _source: {
        file_date: dayOf(at),
        ciks: ['0000000042'],
        form: '8-K',
        adsh: `0000000042-24-${n}`,
        file_type: '8-K',
        display_names: ['Acme'],
      },
    }));
    return json({
      timed_out: false,
      _shards: { total: 50, failed: 0 },
      hits: { total: { value: Math.min(rows.length, CAP), relation: rows.length > CAP ? 'gte' : 'eq' }, hits },
    });
  };

export const github =
  (all) =>
  ({ query, headers }) => {
    if (![undefined, 'Bearer made-up-token'].includes(headers.authorization))
      return json({ message: 'Bad credentials' }, 401);
    const at = (query.page - 1) * query.per_page;
    if (at >= CAP) return json({ message: 'Only the first results are available' }, 422);
    const rows = atTimes(all, .../created:(\S+)\.\.(\S+)/.exec(query.q).slice(1));
    const items = slice(rows, at, query.per_page).map(({ n, at }) => ({
      id: n,
      created_at: isoOf(at).replace('.000', ''),
      closed_at: null,
      user: { login: 'someone' },
      score: 1,
    }));
    return json({ total_count: rows.length, incomplete_results: false, items });
  };

export const nvd =
  (all) =>
  ({ query, headers }) => {
    const { lastModStartDate: from, lastModEndDate: to, startIndex } = query;
    if (headers.apikey === '' || !(Date.parse(to) - Date.parse(from) <= 120 * DAY)) return reply('', 'text/plain', 404);
    const rows = atTimes(all, from, to);
    const vulnerabilities = slice(rows, startIndex).map(({ n, at }) => ({
      cve: {
        id: String(n),
        vulnStatus: 'Analyzed',
        metrics: n % 2 ? { cvssMetricV40: [{ cvssData: { baseScore: 8.7 } }] } : {},
        published: '2020-01-01T00:00:00.000',
        lastModified: isoOf(at).slice(0, -1),
        descriptions: [
          { lang: 'es', value: 'Un fallo' },
          { lang: 'en', value: 'A flaw' },
        ],
      },
    }));
    return json({
      resultsPerPage: vulnerabilities.length,
      startIndex: +startIndex,
      totalResults: rows.length,
      vulnerabilities,
    });
  };

export const algolia =
  (all) =>
  ({ query }) => {
    const [, from, to] = /^created_at_i>=(\d+),created_at_i<(\d+)$/.exec(query.numericFilters);
    const rows = all.filter(({ at }) => from * 1000 <= at && at < to * 1000).reverse();
    const at = query.page * query.hitsPerPage;
    const hits = slice(rows.slice(0, CAP), at, query.hitsPerPage).map(({ n, at }) => ({
      objectID: String(n),
      created_at_i: at / 1000,
      points: rows.length,
    }));
    return json({ hits, nbHits: at >= CAP ? 0 : Math.round(rows.length * 1.1), exhaustiveNbHits: false });
  };

export const oaiPmh =
  (all) =>
  ({ query: { verb, resumptionToken, ...rest } }) => {
    const answer = (body) =>
      reply(`<?xml version="1.0"?><OAI-PMH xmlns="urn:oai"><request verb="${verb}"/>${body}</OAI-PMH>`, 'text/xml');
    const [from, until, at] = resumptionToken?.split('&') ?? [rest.from, rest.until, 0];
    if ((resumptionToken && Object.keys(rest).length > 0) || until > NOW.slice(0, 10) || from < '2005-09-16')
      return answer('<error code="badArgument">Not allowed</error>');
    const rows = onDays(all, from, until);
    if (rows.length === 0) return answer('<error code="noRecordsMatch">Nothing</error>');
    const records = slice(rows, at).map(({ n, at, deleted }) => {
      const header = `<header${deleted ? ' status="deleted"' : ''}><identifier>${n}</identifier><datestamp>${dayOf(at)}</datestamp><setSpec>cs</setSpec></header>`;
      const paper =
        '<metadata><arXiv><id>1</id><created>2020-01-01</created><categories>cs.DB</categories><abstract>Things.</abstract><title>On\n  things</title><authors><author><keyname>Doe</keyname></author></authors></arXiv></metadata>';
      return `<record>${header}${deleted ? '' : paper}</record>`;
    });
    const token = Number(at) + PAGE < rows.length ? [from, until, Number(at) + PAGE].join('&amp;') : '';
    return answer(
      `<ListRecords>${records.join('')}<resumptionToken cursor="${at}">${token}</resumptionToken></ListRecords>`,
    );
  };

/** The server keeps the place, so a page that is lost on its way is never served again. */
export const crossref = (all, lostPage) => {
  const places = [];
  let pages = 0;
  return ({ query }) => {
    if (query.mailto === '') return status(400);
    const rows = onDays(all, ...query.filter.match(/\d{4}-\d\d-\d\d/g));
    const scroll = query.cursor === '*' ? places.push(0) - 1 : Number(query.cursor.replace('a+b/', ''));
    const items = slice(rows, places[scroll]).map(({ n, at }) => ({
      DOI: String(n),
      created: { 'date-time': isoOf(at).replace('.000', '') },
      title: ['A work'],
      score: scroll,
    }));
    places[scroll] += PAGE;
    if (query.cursor !== '*' && ++pages === lostPage) return status(504);
    return json({ status: 'ok', message: { 'next-cursor': `a+b/${scroll}`, 'total-results': rows.length, items } });
  };
};

export const willhaben =
  (all) =>
  ({ query, headers }) => {
    if (!headers['x-wh-client']) return status(400);
    const size = Math.min(query.rows, 200);
    const advertSummary = slice(all.toReversed(), (query.page - 1) * size, size).map(({ n, at }) => {
      const local = spell(at, "yyyy-MM-dd'T'HH:mm:ss'Z'", 'Europe/Vienna');
      const times = n % 5 ? { PUBLISHED: String(at), PUBLISHED_String: local } : { CHANGED_String: local };
      const attribute = Object.entries({ PRICE: '12.5', ...times }).map(([name, value]) => ({ name, values: [value] }));
      return { id: String(n), description: 'A bicycle', attributes: { attribute } };
    });
    return json({ rowsFound: all.length, advertSummaryList: { advertSummary } });
  };
