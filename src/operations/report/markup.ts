/** HTML that is known to be ours. Only `html` makes it, and escapes everything else. */
export interface Markup {
  readonly markup: string;
}

type Part = Markup | string | number | false | null | undefined | readonly Part[];

function render(part: Part): string {
  if (part === false || part === null || part === undefined) return '';
  if (typeof part === 'number') return String(Number(part.toFixed(2)));
  if (typeof part === 'string') return part.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return 'markup' in part ? part.markup : part.map(render).join('');
}

export const html = (literals: TemplateStringsArray, ...parts: Part[]): Markup => ({
  markup: literals.map((literal, index) => literal + render(parts[index])).join(''),
});
