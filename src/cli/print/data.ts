import { text } from '../../index.js';
import type { CommandContext } from '../context.js';

const { harmlessJson } = text;

/** Records go into a pipe as they are, and onto a terminal with its control characters spelled out. */
export const harmlessData =
  ({ write }: CommandContext): CommandContext['write'] =>
  (data) =>
    write(process.stdout.isTTY && typeof data === 'string' ? harmlessJson(data) : data);
