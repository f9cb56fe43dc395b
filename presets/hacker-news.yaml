# Hacker News stories, from Algolia's search API.
# Not run against the live service.
# Try: backfill --from 7d
dataset: hacker_news
time: created_at_i
key: [objectID]
fields:
  objectID: text
  created_at_i: { type: timestamp, format: unix }
  title: text
  url: text
  author: text
  # These keep the value that they had when the story was stored. Take `volatile` out to get a version for each change.
  points: { type: number, volatile: true }
  num_comments: { type: number, volatile: true }
  children: { volatile: true }
  updated_at: { volatile: true }
  _highlightResult: { volatile: true }
lookback: 7d
sources:
  - name: algolia
    # The filter is created_at_i>={from},created_at_i<{to}. Other tags are comment, ask_hn and show_hn.
    url_template: https://hn.algolia.com/api/v1/search_by_date?tags=story&numericFilters=created_at_i%3E%3D{from},created_at_i%3C{to}&hitsPerPage=1000&page={n}
    format: json
    records: hits
    total: nbHits
    total_is: estimate
    window:
      format: unix
      unit: second
      end: exclusive
      max: 30d
      row_cap: 1000 # the page after is empty, and says nbHits: 0
    pagination: { type: page, start: 0 }
    http: { delay: 400ms, concurrency: 2 } # 10,000 requests an hour
