// One Kysely dialect for both kinds of database, whose connections can also COPY.
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type Kysely,
  PostgresDialect,
  PostgresDriver,
  type QueryResult,
} from 'kysely';
import type pg from 'pg';
import { type Backend, hasEnded, LOCAL_SETTINGS } from './backend.js';
import type { Tables } from './tables.js';

/** Kysely takes a connection for one transaction or one statement, and releases it after that. */
class BackendConnection implements DatabaseConnection {
  private broken: Error | undefined;
  private isInTransaction = false;

  constructor(
    private readonly backend: Backend,
    private readonly client: pg.PoolClient,
  ) {}

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    const { rows = [], rowCount } = await this.sendWithSettings(sql, parameters);
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  }

  streamQuery(): never {
    throw new Error('This dialect does not stream. Declare a cursor.');
  }

  copy(target: string, chunks: Iterable<Buffer>): Promise<void> {
    return this.unlessBroken(() => this.backend.copy(this.client, target, chunks));
  }

  async commit(): Promise<void> {
    // If a statement has failed, Postgres answers a commit by rolling back, and raises no error.
    const { command } = await this.send('commit');
    if (command === 'ROLLBACK') throw new Error('The transaction was rolled back, because a statement in it failed');
  }

  /** A connection that cannot roll back is closed, and not handed out again. */
  async rollback(): Promise<void> {
    try {
      await this.send('rollback');
    } catch (error) {
      this.broken ??= error as Error;
      throw error;
    }
  }

  release(): void {
    this.client.release(this.broken);
  }

  private async unlessBroken<T>(operation: () => Promise<T>): Promise<T> {
    if (this.broken) throw this.broken;
    try {
      return await operation();
    } catch (error) {
      if (!hasEnded(this.client, error)) throw error;
      this.broken = this.backend.unreachable(error);
      throw this.broken;
    }
  }

  private send(text: string, parameters: readonly unknown[] = []): Promise<pg.QueryResult> {
    return this.unlessBroken(() => this.client.query(text, [...parameters]));
  }

  /** On a server every statement runs in a transaction, because only there do settings survive a pooler. */
  private async sendWithSettings(text: string, parameters: readonly unknown[]): Promise<pg.QueryResult> {
    if (this.backend.kind === 'embedded' || this.isInTransaction) return this.send(text, parameters);
    this.isInTransaction = /^(begin|start transaction)\b/.test(text);
    if (this.isInTransaction) return this.send(`${text}; ${LOCAL_SETTINGS}`);
    try {
      await this.send(`begin; ${LOCAL_SETTINGS}`);
      const result = await this.send(text, parameters);
      await this.send('commit');
      return result;
    } catch (error) {
      await this.rollback();
      throw error;
    }
  }
}

class BackendDriver extends PostgresDriver {
  constructor(private readonly backend: Backend) {
    super({ pool: backend.pool });
  }

  override async acquireConnection(): Promise<BackendConnection> {
    const client = await this.backend.pool.connect().catch((error: unknown) => {
      throw this.backend.unreachable(error);
    });
    return new BackendConnection(this.backend, client);
  }

  override commitTransaction(connection: DatabaseConnection): Promise<void> {
    return (connection as BackendConnection).commit();
  }

  override rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    return (connection as BackendConnection).rollback();
  }

  override async releaseConnection(connection: DatabaseConnection): Promise<void> {
    (connection as BackendConnection).release();
  }

  override destroy(): Promise<void> {
    return this.backend.close();
  }
}

export class BackendDialect extends PostgresDialect {
  constructor(private readonly backend: Backend) {
    super({ pool: backend.pool });
  }

  override createDriver(): Driver {
    return new BackendDriver(this.backend);
  }
}

/** Runs a binary COPY inside the transaction. `target` is a table with its columns. */
export const copyInto = (tx: Kysely<Tables>, target: string, chunks: Iterable<Buffer>): Promise<void> =>
  tx.getExecutor().provideConnection((connection) => (connection as BackendConnection).copy(target, chunks));
