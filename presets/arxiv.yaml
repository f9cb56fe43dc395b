# The metadata of arXiv's papers, by when it last changed. With another URL and map, it suits any OAI-PMH server.
# Not run against the live service.
# Try: backfill --from 3d
dataset: arxiv
time: datestamp
time_moves: true # a changed record leaves its old window and turns up in a later one
key: [identifier]
deleted: { field: status, equals: deleted }
fields:
  identifier: text
  datestamp: date
  status: { type: text, optional: true } # only a deleted record has one
  arxiv_id: text
  # When the latest version was submitted, not the first. metadataPrefix=arXivRaw has the date of each version.
  created: date
  updated: { type: date, optional: true }
  title: text
  categories: text
  doi: { type: text, optional: true }
  abstract: text
  comments: { optional: true }
  journal_ref: { optional: true }
  license: { optional: true }
lookback: 3d # a change gives a record a new datestamp, so older days need no second look
sources:
  - name: arxiv
    # Add &set=cs or the like for one subject.
    url_template: https://oaipmh.arxiv.org/oai?verb=ListRecords&metadataPrefix=arXiv&from={from}&until={to}
    since: 2005-09-16 # some 90,000 records have this day
    format: xml
    records: OAI-PMH.ListRecords.record
    map:
      identifier: header.identifier
      datestamp: header.datestamp
      status: header.@status
      sets: header.setSpec.*
      arxiv_id: metadata.arXiv.id
      created: metadata.arXiv.created
      updated: metadata.arXiv.updated
      title: metadata.arXiv.title
      authors: metadata.arXiv.authors.author.*
      categories: metadata.arXiv.categories
      comments: metadata.arXiv.comments
      journal_ref: metadata.arXiv.journal-ref
      doi: metadata.arXiv.doi
      license: metadata.arXiv.license
      abstract: metadata.arXiv.abstract
    # Errors come with a 200, and one of them is the empty answer. There is no total.
    empty: { path: OAI-PMH.error.@code, equals: noRecordsMatch }
    error: OAI-PMH.error
    window: { max: 14d }
    pagination:
      type: cursor
      next: OAI-PMH.ListRecords.resumptionToken
      next_url_template: https://oaipmh.arxiv.org/oai?verb=ListRecords&resumptionToken={cursor}
    http:
      delay: 3s # one request in 3 s, one at a time
      concurrency: 1
      timeout: 5m
      throttled: [429, 503] # the protocol asks for a pause with a 503
