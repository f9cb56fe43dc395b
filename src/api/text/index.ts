// Results as text for people. The package exports these as `text`, and the command prints what they give.
export { backfill, phrase, publicLocation, spellCommand, spellPhrase } from '../../core/command-line.js';
export { messageOf } from '../../core/errors.js';
export { describeSample } from '../../history/audit-sample.js';
export { objectText, plainText } from '../../operations/export/json-members.js';
export { describeBounds } from '../../operations/report/gap-text.js';
export { counted, formatCount, formatElapsed, streamLabel } from '../../operations/report/wording.js';
export { stringifyJson } from '../../records/write-json.js';
export { failedSummary } from '../failed-summary.js';
export { lagText } from './lag.js';
export { previewText } from './preview.js';
export { probeText } from './probe.js';
export { reconciliationLines } from './reconciliation.js';
export { rekeyText } from './rekey.js';
export { statusText } from './status.js';
export { labelled, planText, repairLine, repairLines, type SummaryView, summaryText } from './summary.js';
export { table } from './table.js';
export { createPaint, harmless, harmlessJson, oneLine, type Paint } from './terminal.js';
export { sampleLines, sourceCheckLines, totalsCheckLines } from './verification.js';
