# Rules, notices and presidential documents in the US Federal Register.
# Not run against the live service.
# Try: backfill --from 2024-01 --to 2024-01
dataset: federal_register
timezone: America/New_York
time: publication_date
key: [document_number]
fields:
  document_number: text
  publication_date: date
  type: text
  title: text
  abstract: text
  html_url: text
  pdf_url: text
  excerpts: { volatile: true }
  page_views: { volatile: true }
sources:
  - name: federalregister
    # A per_page outside 2 to 2000 silently means 20.
    url_template: https://www.federalregister.gov/api/v1/documents.json?conditions[publication_date][gte]={from}&conditions[publication_date][lte]={to}&order=oldest&per_page=1000&page={n}
    format: json
    records: results # an empty answer leaves it out, and says count: 0
    total: count
    window:
      max: 90d
      row_cap: 10000 # the rows stop there, and so does the count
    # Page 51, and any page past row 10,000, silently gives page 1 again.
    pagination: { type: page, start: 1, max_pages: 50 }
    http: { delay: 200ms, concurrency: 2 } # 5 requests a second
