# Filings in the full-text search of the US Securities and Exchange Commission's EDGAR.
# Not run against the live service.
# - CONTACT_EMAIL: your address, which the SEC requires in the User-Agent
# Try: backfill --from 2024-01-02 --to 2024-01-05
dataset: edgar_filings
timezone: America/New_York
time: file_date
key: [_id] # the accession number and the file's name: a filing with exhibits can be several records
fields:
  _id: text
  file_date: date
  accession: text
  form: text
  file_type: text
  cik: text
  filer: text
  _score: { volatile: true }
  _index: { volatile: true }
  sort: { volatile: true }
sources:
  - name: edgar
    # Choose your own words in q, and forms.
    url_template: https://efts.sec.gov/LATEST/search-index?q=&forms=8-K&dateRange=custom&startdt={from}&enddt={to}&from={n}
    since: 2001-01-01
    format: json
    records: hits.hits
    map:
      file_date: _source.file_date
      accession: _source.adsh
      form: _source.form
      file_type: _source.file_type
      cik: _source.ciks.0
      filer: _source.display_names.0
    keep_unmapped: true
    total: hits.total.value
    error: [errorMessage, error] # either comes with a success status
    cut: [timed_out, _shards.failed] # part of the index was not searched, so the rows and the total are short
    window:
      max: 14d
      row_cap: 10000 # the total seems to stop there too
    # A page has 100 rows, and one past row 10,000 is an error.
    pagination: { type: offset, start: 0, max_pages: 100 }
    http:
      delay: 200ms # the limit is about 10 requests a second
      concurrency: 2
      headers:
        User-Agent: backfill ${CONTACT_EMAIL}
