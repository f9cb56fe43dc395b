# A feed: newest first, with no date filter. Try it with `backfill watch --every 1m`.
# Start the site with `node fixtures/sites/serve.mjs`.
dataset: ads
time: published
key: [id]
fields:
  id: number
  published: timestamp
  price: { type: number, decimal: "," }
sources:
  - name: search
    url_template: ${SITE:-http://127.0.0.1:8123}/classifieds?keyword={keyword}&offset={n}
    order: newest_first
    partitions:
      keyword: [bicycle, piano]
    records: ads
    total: found
    pagination: { type: offset, step: 30 }
    map:
      id: id
      title: details[name=title].values.0
      price: details[name=price].values.0
      published:
        - details[name=published].values.0
        - details[name=edited].values.0
    http: { delay: 50ms } # the default of 1s is for other people's servers
