import type { KeyPath } from './problem.js';
import type { ParsedSource } from './schema.js';

export type Refuse = (place: KeyPath, message: string) => never;

const ABOUT_REQUESTS = ['method', 'body', 'form', 'count', 'pagination', 'detail', 'order'] as const;
const ABOUT_BODIES = ['format', 'encoding', 'unpack', 'entry', 'records', 'shape', 'csv'] as const;
const ABOUT_ANSWERS = ['total', 'error', 'cut', 'empty'] as const;

/** A source with neither `url_template` nor `path` gets its records from a `fetch` function. */
export const fetchesByCode = ({ url_template, path }: Pick<ParsedSource, 'url_template' | 'path'>): boolean =>
  !url_template && !path;

/** Checks that a source has one origin of records (a URL, files or code), and no key that this origin would ignore. */
export function checkOrigin(source: ParsedSource, refuse: Refuse): void {
  const { url_template, path, module, fetch } = source;
  if (url_template && path) refuse(['path'], 'cannot go with `url_template`. Make them two sources');
  if (fetchesByCode(source) && !module && !fetch) {
    refuse(['url_template'], 'is missing. Give it, or `path` for files, or a `module` that exports `fetch`');
  }
  if (source.kind && !fetchesByCode(source)) {
    refuse(['kind'], 'is only for a source with `fetch`. Any other is an archive if it has {from}');
  }
  if (source.options && !module && !fetch && !source.request) refuse(['options'], 'needs a `module` to read them');
  if (url_template) return;
  const why = path ? 'has no use with `path`. Remove it' : 'needs `url_template`: a `fetch` function does this itself';
  const unused = path ? ABOUT_REQUESTS : [...ABOUT_REQUESTS, ...ABOUT_BODIES, ...ABOUT_ANSWERS];
  for (const key of unused) if (source[key] !== undefined) refuse([key], why);
  if (source.render_mode === 'browser') refuse(['render_mode'], why);
  if (source.window.split_by) refuse(['window', 'split_by'], why);
}
