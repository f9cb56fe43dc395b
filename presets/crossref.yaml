# Scholarly works in Crossref, by the day on which their metadata was first deposited, which is not the day of publication.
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
  work_title: { type: text, optional: true }
  container: { type: text, optional: true } # the journal or book, which a preprint or a data set lacks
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
    total: message.total-results
    window: { max: 2d }
    # The server keeps the position, so a window starts again after a page fails. The cursor can stay the same from page
    # to page, is on the last page too, and expires after five minutes without a request.
    pagination: { type: cursor, first_cursor: "*", next: message.next-cursor }
    http:
      delay: 1s # one list request a second, one at a time; three a second with a contact
      concurrency: 1
      timeout: 2m
      # Answers state the limit of the moment in x-rate-limit-limit and x-rate-limit-interval.
      auth: { type: api_key, query: mailto, value: "${CONTACT_EMAIL:-}" } # outside url_template, a new address keeps the coverage
