# Insider trading disclosures on the National Stock Exchange of India.
# Not run against the live service. The exchange publishes no documentation for these endpoints, and has terms of use.
# Try: backfill --from 2024-01 --to 2024-01
dataset: insider_trades
timezone: Asia/Kolkata
time: date # when the exchange broadcast it
# Symbols are renamed in old rows too, and one person can buy and sell the same quantity on one day.
key: [did, date]
fields:
  did: text
  date: timestamp
  symbol: { type: text, case: upper }
  company: { type: text, optional: true }
  # These are filled until May 2026.
  acqName: text
  personCategory: text
  tdpTransactionType: text
  acqMode: text
  secType: text
  secAcq: number
  secVal: number
  befAcqSharesNo: number
  afterAcqSharesNo: number
  acqfromDt: date
  acqtoDt: date
  intimDt: date
  # These are filled from May 2026.
  appId: text
  prevAppId: text # most revisions leave it empty, so a revision is a record of its own
  xmlFileName: text # the XBRL file that has the names and quantities
null_values: ["", "-", Nil, NIL, nil]
sources:
  # One row a trade. It has been seen to leave days out of an answer, and some report that it is now always empty.
  - name: trades
    url_template: https://www.nseindia.com/api/corporates-pit?index=equities&from_date={from}&to_date={to}
    until: 2026-05-02 # its last rows. A disclosure of 1 or 2 May can be in both sources, under two ids
    format: json
    records: data
    # There is no total, and no cap is known, though a sibling endpoint stops silently at 70 rows.
    window: { format: dd-MM-yyyy, max: 90d }
    http: &http
      delay: 2s # heavy use brings a 403
      concurrency: 1
      warm_up: https://www.nseindia.com/companies-listing/corporate-filings-insider-trading
      headers:
        User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36
        Accept-Language: en-US,en;q=0.9
        Referer: https://www.nseindia.com/companies-listing/corporate-filings-insider-trading
  # Its successor has one row a filing.
  - name: filings
    url_template: https://www.nseindia.com/api/corporates-pit-gg?index=equities&from_date={from}&to_date={to}
    since: 2026-05-01
    stale_after: 10d # the first endpoint went quiet without an error
    format: json
    records: data
    map:
      did: appId
      date: broadcastDateTime
      company: [company, companyName]
    keep_unmapped: true
    window: { format: dd-MM-yyyy, max: 90d }
    http: *http
