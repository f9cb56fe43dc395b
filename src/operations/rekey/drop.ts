import { deleteDataset } from '../../store/catalog/delete-dataset.js';
import type { Database } from '../../store/db/database.js';
import { explained, lockDataset, writeTransaction } from '../../store/db/transaction.js';

/** Removes a dataset with its history and its ledger. Gives false if the database did not have it. */
export function dropDataset(database: Database, name: string): Promise<boolean> {
  return writeTransaction(database, async (tx) => {
    const lock = await lockDataset(tx, name, 0);
    if (lock) await deleteDataset(tx, lock.id, name);
    return lock !== undefined;
  }).catch((error: unknown) => {
    throw explained(database, error);
  });
}
