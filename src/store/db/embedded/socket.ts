import { Duplex } from 'node:stream';
import type { Thread } from './thread.js';

/** AuthenticationOk, then ReadyForQuery. */
const WELCOME = Buffer.from('R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I', 'latin1');
/** A simple query that ends whatever an earlier connection left open. */
const ROLLBACK = Buffer.from('Q\0\0\0\x0drollback\0', 'latin1');
const TERMINATE = 'X'.charCodeAt(0);

/** What `pg` takes for a socket, with PGlite's thread at the other end. So one driver serves both databases. */
export class ThreadSocket extends Duplex {
  #greeted = false;

  constructor(private readonly thread: Thread) {
    super();
  }

  connect(): void {
    process.nextTick(() => this.emit('connect'));
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _writev(chunks: { chunk: Buffer }[], done: (error?: Error) => void): void {
    this.#exchange(Buffer.concat(chunks.map(({ chunk }) => chunk))).then((reply) => {
      // The driver may write its next query from within `push`.
      done();
      if (reply?.length !== 0) this.push(reply ? Buffer.from(reply.buffer, reply.byteOffset, reply.length) : null);
    }, done);
  }

  async #exchange(bytes: Buffer): Promise<Uint8Array | undefined> {
    if (this.#greeted) return bytes[0] === TERMINATE ? undefined : this.thread.send({ type: 'wire', bytes });
    this.#greeted = true;
    await this.thread.send({ type: 'wire', bytes: ROLLBACK });
    return WELCOME;
  }
}
