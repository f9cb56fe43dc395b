/** Text that is safe to use as HTML. Only the `html` tag makes it, and escapes each value that is put in. */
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

export const table = (heads: readonly string[], rows: readonly (readonly (Markup | string)[])[]) =>
  html`<div class="scroll"><table><thead><tr>${heads.map((head) => html`<th>${head}</th>`)}</tr></thead><tbody>
    ${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}
  </tbody></table></div>`;

/** Sets what stands between backticks as code. */
export const withCode = (text: string) =>
  text.split('`').map((part, index) => (index % 2 ? html`<code>${part}</code>` : html`${part}`));
