# A catalogue with a Next link and a total, read one department at a time.
# Start the site with `node fixtures/sites/serve.mjs`. With `--scripted`, set RENDER_MODE=browser.
dataset: jobs
key: [id]
fields:
  id: number
  title: text
  department: text
  posted: date
sources:
  - name: board
    url_template: ${SITE:-http://127.0.0.1:8123}/jobs?department={department}
    render_mode: ${RENDER_MODE:-static}
    partitions:
      department: [Engineering, Sales, R&D]
    format: html
    records: tr.job
    total: { path: .found, pattern: '(\d+) jobs' }
    pagination: { type: next_link, next: "a[rel=next]@href" }
    map:
      id: { path: "@id", pattern: 'job-(\d+)' }
      title: .title
      city: .city
      posted: time
    http: { delay: 50ms } # the default of 1s is for other people's servers
