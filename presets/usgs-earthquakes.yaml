# Earthquakes worldwide, from the US Geological Survey's catalogue.
# Not run against the live service.
# Try: backfill --from 7d
dataset: earthquakes
time: time
key: [id]
fields:
  id: text
  time: { type: timestamp, format: unix_ms }
  updated: { type: timestamp, format: unix_ms }
  magnitude: number
  magnitude_type: text
  place: text
  event_type: text
  status: text
  longitude: number
  latitude: number
  depth_km: number
lookback: 60d # events are revised for weeks, their time included
sources:
  - name: usgs
    # Add filters such as &minmagnitude=2.5, but no `limit`: the count would be clipped to it too, and hide the cut.
    url_template: https://earthquake.usgs.gov/fdsnws/event/1/query?format=geojson&starttime={from}&endtime={to}
    format: json
    records: features
    map:
      time: properties.time
      updated: properties.updated
      magnitude: properties.mag
      magnitude_type: properties.magType
      place: properties.place
      event_type: properties.type
      status: properties.status
      longitude: geometry.coordinates.0
      latitude: geometry.coordinates.1
      depth_km: geometry.coordinates.2
    keep_unmapped: true
    total: metadata.count
    window:
      format: iso # a bare end date would mean that day's first instant
      unit: minute
      max: 14d # over 20,000 events are refused with a 400, and the window is then narrowed
    http: { delay: 1s, concurrency: 2, timeout: 2m } # no pace is stated
