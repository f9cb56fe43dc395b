# The issues of a GitHub repository, through the search API.
# Not run against the live service.
# - GITHUB_TOKEN: optional; with one, http.delay can be 2s
# Try: backfill --from 2024-01 --to 2024-01
dataset: github_issues
time: created_at
key: [id]
fields:
  id: number
  number: number
  title: text
  state: text
  author: text
  created_at: timestamp
  updated_at: timestamp
  closed_at: timestamp
  html_url: text
  score: { volatile: true }
  reactions: { volatile: true }
sources:
  - name: github
    # Put your own repository, or any other search, before created:. An update sees the changes to issues that were
    # opened within the lookback; --refetch sees the others.
    url_template: https://api.github.com/search/issues?q=repo:nodejs/node+is:issue+created:{from}..{to}&sort=created&order=asc&per_page=100&page={n}
    format: json
    records: items
    map:
      author: user.login
    keep_unmapped: true
    total: total_count # true, even beyond the cap
    cut: incomplete_results # the search timed out
    window:
      format: yyyy-MM-dd'T'HH:mm:ss'Z' # needs the timezone to stay UTC
      unit: second
      row_cap: 1000
    pagination: { type: page, start: 1, max_pages: 10 } # page 11 is a 422
    http:
      delay: 6s # 10 requests a minute, or 30 with a token
      concurrency: 1
      throttled: [403, 429]
      auth: { type: bearer, token: "${GITHUB_TOKEN:-}" }
      headers:
        Accept: application/vnd.github+json
