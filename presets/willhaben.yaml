# New adverts on willhaben's marketplace: a feed, with no date filter.
# Not run against the live service. The endpoint is the site's own and has no documentation.
# It needs the site's consent: willhaben's robots.txt forbids this path, so a run stops before its first request.
# Once willhaben has agreed, state that with `robots: ignore` under http, at the end of this file.
# Try: backfill preview
dataset: adverts
timezone: Europe/Vienna
time: published
key: [id]
fields:
  id: text
  # The texts end in Z, but are Vienna time.
  published: { type: timestamp, format: [unix_ms, "yyyy-MM-dd'T'HH:mm:ss'Z'"] }
  heading: text
  price: { type: number, optional: true }
  postcode: { type: text, optional: true }
  location: { type: text, optional: true }
  body: { optional: true }
  seo_url: { optional: true }
sources:
  - name: willhaben
    # Put your search in keyword: all adverts together come faster than an update reads them.
    # `rows` is silently held to 200. If page 2 repeats page 1, use offset={n} and `type: offset`.
    url_template: https://www.willhaben.at/webapi/iad/search/atz/seo/kaufen-und-verkaufen/marktplatz?keyword=&rows=30&sort=1&page={n}
    order: newest_first
    format: json
    records: advertSummaryList.advertSummary
    map:
      id: id
      published:
        - attributes.attribute[name=PUBLISHED].values.0
        - attributes.attribute[name=PUBLISHED_String].values.0
        - attributes.attribute[name=CHANGED_String].values.0
      heading: ["attributes.attribute[name=HEADING].values.0", description]
      body: attributes.attribute[name=BODY_DYN].values.0
      price: attributes.attribute[name=PRICE].values.0
      postcode: attributes.attribute[name=POSTCODE].values.0
      location: attributes.attribute[name=LOCATION].values.0
      seo_url: attributes.attribute[name=SEO_URL].values.0
    total: rowsFound
    pagination: { type: page, start: 1, max_pages: 5 } # an update stops sooner, at known adverts
    http:
      delay: 2s # no pace is stated
      concurrency: 1
      # robots: ignore # only with the site's consent
      headers:
        Accept: application/json
        x-wh-client: api@willhaben.at;responsive_web;server;1.0.0;desktop # without it, a 400
