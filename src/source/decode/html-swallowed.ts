import { type AnyNode, type Element, isComment, isTag, isText } from 'domhandler';

/** The elements inside which tags are text. Scripts are left out, since they often write markup. */
const TEXT_ONLY = new Set(['textarea', 'title', 'xmp', 'style', 'iframe', 'noembed', 'noframes']);

/** Whether the text ends an element of this name that it did not start, and then starts another. */
function crossesRecords(text: string, name: string): boolean {
  if (!text.includes('</')) return false;
  let depth = 0;
  for (const [, slash, tag = ''] of text.matchAll(/<(\/?)([\w-]+)/g)) {
    if (tag.toLowerCase() !== name) continue;
    if (!slash && depth < 0) return true;
    depth += slash ? -1 : 1;
  }
  return false;
}

/** What was left open inside a record, so that the parser took the next record for its text. */
export function leftOpenIn(record: Element, node: AnyNode = record): string | undefined {
  const crosses = (text: string) => crossesRecords(text, record.name);
  // A comment may hide markup on purpose, but then it holds no start of another.
  if (isComment(node)) return node.data.includes('<!--') && crosses(node.data) ? 'a comment' : undefined;
  if (!isTag(node)) return undefined;
  if (Object.values(node.attribs).some(crosses)) return `a quote in <${node.name}>`;
  for (const child of node.children) {
    if (isText(child) && TEXT_ONLY.has(node.name) && crosses(child.data)) return `a <${node.name}>`;
    const found = leftOpenIn(record, child);
    if (found) return found;
  }
  return undefined;
}
