# A project: a catalogue of weather stations, and the readings of each for the time in which it worked.
# Start the site with `node fixtures/sites/stations.mjs`, and run `backfill --config examples/project.yaml --from 2025`.
defaults:
  timezone: UTC
  http: { delay: 10ms } # the default of 1s is for other people's servers
datasets:
  - dataset: stations
    key: [code]
    fields:
      code: text
      opened: date
      closed: { type: date, optional: true }
    sources:
      - name: list
        url_template: ${SITE:-http://127.0.0.1:8124}/stations
        records: stations
        total: count
  - dataset: readings
    time: day
    key: [station, day]
    fields:
      station: text
      day: date
      rain_mm: number
    sources:
      - name: archive
        url_template: ${SITE:-http://127.0.0.1:8124}/stations/{station}/readings?from={from}&to={to}
        records: readings
        total: count
        partitions:
          station: { dataset: stations, field: code, since: opened, until: closed }
