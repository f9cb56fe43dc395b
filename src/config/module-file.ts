import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { hashOf } from '../core/hash.js';
import { decodeUserText } from '../core/user-text.js';
import type { SourceConfig } from './dataset.js';
import type { ParsedSource } from './schema.js';
import { isCredential, isSecret } from './secret-names.js';

export const FUNCTION_NAMES = ['fetch', 'request', 'transform'] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

/** Undefined for a file that cannot be read, which matters only to the commands that run it. */
export function readModule(folder: string, module: string): string | undefined {
  try {
    return decodeUserText(readFileSync(resolve(folder, module))).replaceAll('\r\n', '\n');
  } catch {
    return undefined;
  }
}

/** A hash of the module's text and of the functions that the config itself holds. Undefined without either. */
export function codeHashOf(source: ParsedSource, moduleText = ''): string | undefined {
  const given = FUNCTION_NAMES.flatMap((name) => source[name]?.toString() ?? []);
  return source.module || given.length > 0 ? hashOf([moduleText, ...given].join('\n')).slice(0, 32) : undefined;
}

/**
 * What a source's code adds to its fingerprint: a hash of the code, and the options without their secrets and hosts.
 * Undefined for a source without code.
 */
export function codePartsOf(
  source: Pick<SourceConfig, 'codeHash' | 'options'>,
  redactCredentials: (text: string) => string,
): { module: string; options: unknown } | undefined {
  if (!source.codeHash) return undefined;
  const options = JSON.stringify(source.options ?? {}, (name, value) => {
    if (typeof value !== 'string') return value;
    const isKey = isCredential(name, value) || (isSecret(name, value) && redactCredentials(value) !== value);
    return isKey ? undefined : redactCredentials(value.replace(/^https?:\/\/[^/?]*\/?/i, ''));
  });
  return { module: source.codeHash, options: JSON.parse(options) };
}

/** Where a function is defined, as `x.mjs, line 3`. */
export function placeOfFunction({ name, module, moduleText = '' }: SourceConfig, exported: FunctionName): string {
  if (!module) return `source "${name}"`;
  const lines = moduleText.split('\n');
  const signs = [
    String.raw`\b(?:function[\s*]+|(?:const|let|var)\s+|exports\.)${exported}\b`,
    String.raw`^\s*(?:export\b.*|async[\s*]+|\*\s*)?\b${exported}\b`,
  ];
  const index = signs.map((sign) => lines.findIndex((line) => new RegExp(sign).test(line))).find((at) => at >= 0);
  return index === undefined ? module : `${module}, line ${index + 1}`;
}

/** The line of the module from which an error came, as `x.mjs, line 3`, if its stack or message has one. */
export function placeOfError({ folder, module }: SourceConfig, error: unknown): string | undefined {
  if (!module || !(error instanceof Error)) return undefined;
  const [, after = ''] = `${error.message}\n${error.stack}`
    .replaceAll('\\', '/')
    .split(`${modulePath(folder, module)}:`);
  const line = /^\d+/.exec(after)?.[0];
  return line && `${module}, line ${line}`;
}

export const modulePath = (folder: string, module: string): string => resolve(folder, module).replaceAll('\\', '/');
