/** The URL of a file in this package. This module is two folders below the root in both `src` and `dist`. */
export const packageFile = (path: string): URL => new URL(`../../${path}`, import.meta.url);
