import { type ProgressEvent, text } from '../../index.js';

const { counted, formatCount, formatElapsed } = text;

type Progress = Extract<ProgressEvent, { type: 'progress' }>;

const REDRAW_MS = 100;
const FIRST_LINE_MS = 5000;
const LINE_EVERY_MS = 30_000;
const BAR_WIDTH = 20;
const CLEAR_LINE = '\r\u001b[K';

function describe({ done, requests, rows }: Progress, elapsed: number): string {
  const parts = [`${Math.floor(done * 100)}%`, counted(rows, 'row'), counted(requests, 'request')];
  if (elapsed >= 1000) parts.push(`${formatCount(Math.round((rows * 1000) / elapsed))} rows/s`);
  if (elapsed >= 1000 && done > 0 && done < 1) parts.push(`${formatElapsed((elapsed * (1 - done)) / done)} left`);
  return parts.join('  ');
}

/** One line that is redrawn on a terminal; elsewhere a plain line now and then. */
export function createProgress(
  stream: { write(text: string): unknown; columns?: number },
  now: () => number,
  isTerminal: boolean,
) {
  let startedAt: number | undefined;
  let nextAt = 0;
  let requests = 0;
  let bar = '';
  return {
    update(progress: Progress): void {
      // `watch` makes one run after another.
      if (startedAt === undefined || progress.requests < requests) {
        startedAt = now();
        nextAt = startedAt + (isTerminal ? 0 : FIRST_LINE_MS);
      }
      requests = progress.requests;
      if (now() < nextAt) return;
      nextAt = now() + (isTerminal ? REDRAW_MS : LINE_EVERY_MS);
      const text = describe(progress, now() - startedAt);
      if (!isTerminal) return void stream.write(`${text}\n`);
      const room = (stream.columns || 80) - 1;
      const width = Math.max(0, Math.min(BAR_WIDTH, room - 60));
      const filled = Math.round(Math.min(1, Math.max(0, progress.done)) * width);
      bar = `${'█'.repeat(filled)}${'░'.repeat(width - filled)} ${text}`.slice(0, room);
      stream.write(CLEAR_LINE + bar);
    },
    /** Writes a line above the bar. */
    interject(line: string): void {
      stream.write(`${bar && CLEAR_LINE}${line}\n${bar}`);
    },
    clear(): void {
      if (bar) stream.write(CLEAR_LINE);
      bar = '';
    },
  };
}
