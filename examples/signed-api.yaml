# An API that wants every request signed with a time and a nonce. The module signs each try afresh.
dataset: trades
time: day
key: [id]
fields:
  id: number
  day: date
  amount: number
sources:
  - name: exchange
    url_template: ${SITE:-https://api.example.org}/trades?from={from}&to={to}
    records: data
    total: total
    module: ./signed-api.mjs
    options:
      keyId: ${API_KEY_ID}
      secret: ${API_SECRET}
