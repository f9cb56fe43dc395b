# Scholarly works in Crossref, by the day on which their DOI was registered.
# Not run against the live service.
# - CONTACT_EMAIL: optional; with it, http.delay can be 350ms
# Try: backfill --from 2024-01-01 --to 2024-01-01
dataset: works
time: created_at
key: [DOI]
fields:
  DOI: text
  created_at: timestamp
  type: text
  publisher: text
  work_title: text
  container: text
  indexed: { volatile: true }
  score: { volatile: true }
  is-referenced-by-count: { volatile: true }
lookback: 7d
sources:
  - name: crossref
    # A day has tens of thousands of works. Narrow the filter with ,type:journal-article or ,prefix:10.5555
    url_template: https://api.crossref.org/works?filter=from-created-date:{from},until-created-date:{to}&rows=1000&cursor={cursor}
    format: json
    records: message.items
    map:
      created_at: created.date-time
      work_title: title.0
      container: container-title.0
    keep_unmapped: true
    total: message.total-results # a page that is asked for twice can skip rows, and only this shows it
    window: { max: 2d }
    # The last page has a cursor too. It can stay the same from page to page, and expires in five minutes.
    pagination: { type: cursor, first_cursor: "*", next: message.next-cursor }
    http:
      delay: 1s # one list request a second, one at a time; three a second with a contact
      concurrency: 1
      timeout: 2m
      auth: { type: api_key, query: mailto, value: "${CONTACT_EMAIL:-}" } # here, a new address voids no coverage
