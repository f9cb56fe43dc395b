# Labelled series from Prometheus's query_range, one record for each series and minute.
# Set PROMETHEUS to the server's address, and run with --from.
dataset: load
time: at
key: [labels, at]
fields:
  at: { type: timestamp, format: unix }
  labels: json
  instance: text
  value: number
null_values: ["NaN", "+Inf", "-Inf"]
sources:
  - name: prometheus
    url_template: ${PROMETHEUS:-http://127.0.0.1:9090}/api/v1/query_range?query=node_load1&start={from}&end={to}&step=60
    # Samples are taken every step from the window's start, so all windows must start on the same steps.
    # Prometheus refuses more than 11,000 steps in one request.
    window: { format: unix, unit: second, step: 1m, max: 7d }
    covers: 15d # the server's retention
    records: data.result.*.values
    error: error
    map:
      at: "0"
      value: "1"
      labels: ../metric
      instance: ../metric.instance
    http: { delay: 50ms } # the default of 1s is for other people's servers
