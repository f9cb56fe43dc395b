# Vulnerabilities in the US National Vulnerability Database, by when they last changed.
# Not run against the live service.
# - NVD_API_KEY: optional; with one, http.delay can be 600ms
# Try: backfill --from 7d
dataset: cves
timezone: UTC # the source's times carry no zone
time: last_modified
time_moves: true # a changed entry leaves its old window and turns up in a later one
key: [id]
fields:
  id: text
  last_modified: timestamp
  published: timestamp
  status: text
  description: text
  base_score: { type: number, optional: true } # a new entry may have none yet
lookback: 2d # a change gives an entry a new time, so older days need no second look
sources:
  - name: nvd
    url_template: https://services.nvd.nist.gov/rest/json/cves/2.0?lastModStartDate={from}&lastModEndDate={to}&resultsPerPage=2000&startIndex={n}
    format: json
    records: vulnerabilities
    map:
      id: cve.id
      last_modified: cve.lastModified
      published: cve.published
      status: cve.vulnStatus
      description: cve.descriptions[lang=en].value
      base_score: # the first that an entry has. CVSS 3.1 leads, so that most scores are on one scale
        - cve.metrics.cvssMetricV31.0.cvssData.baseScore
        - cve.metrics.cvssMetricV40.0.cvssData.baseScore
        - cve.metrics.cvssMetricV30.0.cvssData.baseScore
        - cve.metrics.cvssMetricV2.0.cvssData.baseScore
    keep_unmapped: true
    total: totalResults
    window:
      format: iso
      unit: minute
      max: 120d # a wider one gets a 404 with no body
    pagination: { type: offset, start: 0 }
    http:
      delay: 6s # 5 requests in 30 s, or 50 with a key
      concurrency: 1
      timeout: 3m
      throttled: [403, 429]
      auth: { type: api_key, header: apiKey, value: "${NVD_API_KEY:-}" }
