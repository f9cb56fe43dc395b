# A GraphQL connection, paged by cursor. It needs no module.
dataset: payments
time: day
key: [id]
fields:
  id: number
  day: date
  amount: number
sources:
  - name: graph
    url_template: ${SITE:-https://api.example.org}/graphql
    window: { format: unix, end: exclusive }
    body:
      query: |
        query ($since: Int!, $until: Int!, $first: Int!, $after: String) {
          payments(since: $since, until: $until, first: $first, after: $after) {
            totalCount
            nodes { id day amount }
            pageInfo { endCursor hasNextPage }
          }
        }
      # Unix times are sent as numbers, and the cursor as null on the first page.
      variables: { since: "{from}", until: "{to}", first: 100, after: "{cursor}" }
    records: data.payments.nodes
    total: data.payments.totalCount
    error: errors # GraphQL reports errors with HTTP 200
    pagination:
      next: data.payments.pageInfo.endCursor
      has_next: data.payments.pageInfo.hasNextPage
