# An API that makes an export in the background: start a job, ask until it is done, and download its file.
dataset: orders
time: day
key: [id]
fields:
  id: number
  day: date
  amount: number
sources:
  - name: exports
    module: ./export-job.ts
    options:
      base: ${SITE:-https://api.example.org} # the token goes to this origin, and not to the host of the file
    http:
      auth: { type: bearer, token: "${API_TOKEN}" }
      timeout: 10m # how long a job may take
