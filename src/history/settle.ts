import { assessKey } from './assess.js';
import type { Collision } from './collisions.js';
import { countEdits, decideKey } from './decide.js';
import { createEvidence, type LedgerFinding } from './evidence.js';
import type { FieldsOf } from './pair.js';
import type { ConfigRules } from './rules.js';
import { type StreamIndex, streamsById } from './streams.js';
import type { Version } from './version.js';

/** Some open keys, which are those with a waiting row or a miss. */
export interface OpenKeys {
  /** For each key, all the versions that it has had, oldest first. */
  readonly keys: readonly (readonly Version[])[];
  /** The ledger of at least the streams that `streamsWithEvidence` names. */
  readonly ledger: readonly LedgerFinding[];
}

/** The streams whose ledger bears on these keys. */
export function streamsWithEvidence(keys: OpenKeys['keys'], rules: ConfigRules): number[] {
  const missedByWindows = keys.flat().filter((row) => rules.source(row.source).missedBy === 'windows');
  return [...new Set(missedByWindows.flatMap((row) => row.streams))];
}

export interface SettlingContext {
  readonly rules: ConfigRules;
  readonly index: StreamIndex;
  readonly fieldsOf: FieldsOf;
  readonly runStartedAt: number;
  /** Also decides the keys that need a refetch, by keeping their rows. */
  readonly withoutRefetch?: boolean;
}

/** Decides every key that needs no refetch. Gives what to write, and the keys that several rows have come to share. */
export function decideKeys({ keys, ledger }: OpenKeys, context: SettlingContext) {
  const { index, fieldsOf, runStartedAt, withoutRefetch } = context;
  const rules = { ...context.rules, evidence: createEvidence(ledger) };
  const decisions = keys.flatMap((versions) => {
    const assessment = assessKey(versions, rules);
    return assessment.refetches.length === 0 || withoutRefetch ? [decideKey(versions, assessment, fieldsOf)] : [];
  });
  const edits = decisions.flatMap((decision) => [...decision.edits]);
  return {
    edits,
    obsoleteMisses: decisions.flatMap((decision) => decision.obsoleteMisses),
    settledMisses: decisions.flatMap((decision) => decision.settledMisses),
    counts: countEdits(
      edits.map(([, edit]) => edit),
      runStartedAt,
    ),
    collisions: decisions.flatMap(({ collision }): Collision[] => {
      if (collision.length === 0) return [];
      const ids = [...new Set(collision.flatMap((row) => row.streams))].sort((a, b) => a - b);
      const streams = ids.flatMap((id) => streamsById(index).get(id) ?? []);
      return [{ rows: collision.map(fieldsOf), streams }];
    }),
  };
}
