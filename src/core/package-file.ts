/** A file of this package, by its path from the root. Source, compiled and bundled, this module lies two folders deep. */
export const packageFile = (path: string): URL => new URL(`../../${path}`, import.meta.url);
