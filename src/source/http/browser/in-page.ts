// These run inside the page. They are text because the project is typed for Node, and has no DOM.

export interface PageSnapshot {
  /** How many elements the selector matches, or -1 where the browser cannot read it. */
  readonly count: number;
  /** Changes when a record does. Without records, when anything in the page does. */
  readonly state: string;
  /** One for each record. Only when asked for. */
  readonly marks: readonly string[];
  /** Only when asked for. */
  readonly markup: string;
}

const withRecords = (selector: string | undefined, code: string) => `(async () => {
  let records = null;
  try { records = [...document.querySelectorAll(${JSON.stringify(selector ?? '')})]; } catch {}
  ${code}
})()`;

/** Reads the marks and the markup in one call, so that the page cannot change between them. */
export const look = (selector: string | undefined, whole: boolean): string =>
  withRecords(
    selector,
    `const hash = (text) => {
      let a = 0, b = 0;
      for (let i = 0; i < text.length; i++) {
        a = Math.imul(a ^ text.charCodeAt(i), 2654435761);
        b = Math.imul(b ^ text.charCodeAt(i), 1597334677) ^ (b >>> 13);
      }
      return a + ':' + b;
    };
    const root = document.documentElement;
    const marks = (records?.length ? records : root ? [root] : []).map((record) =>
      hash(record.outerHTML.replace(/ style="[^"]*"/g, '')));
    return {
      count: records?.length ?? -1,
      state: document.readyState + hash(marks.join()),
      marks: ${whole} ? marks : [],
      markup: ${whole} ? '<!doctype html>' + (root?.outerHTML ?? '') : '',
    };`,
  );

/** Scrolls the list's own box, or else the page, by less than its height. Gives whether anything moved. */
export const scrollOnce = (selector: string | undefined): string =>
  withRecords(
    selector,
    `const scrolls = (box) => /auto|scroll/.test(getComputedStyle(box).overflowY);
    const boxes = [];
    for (let box = records?.at(-1)?.parentElement; box; box = box.parentElement) if (scrolls(box)) boxes.push(box);
    if (!records?.length) boxes.push(...[...document.querySelectorAll('body, body *')].filter(scrolls));
    boxes.push(document.scrollingElement ?? document.documentElement);
    const moved = boxes.some((box) => {
      const before = box.scrollTop;
      box.scrollBy({ top: Math.min(box.clientHeight, innerHeight) * 0.8, behavior: 'instant' });
      return box.scrollTop > before;
    });
    // A list that is shorter than its box cannot be scrolled, and waits for the event all the same.
    if (!moved) for (const box of boxes) box.dispatchEvent(new Event('scroll', { bubbles: box === boxes.at(-1) }));
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    return moved;`,
  );

/** Whether a button is shown and can be pressed. */
const IS_USABLE = `(button) => button.checkVisibility({ visibilityProperty: true }) &&
  !button.matches(':disabled, .disabled, [aria-disabled=true]')`;

/** Presses the last usable button that `more` selects. Gives whether there was one, or null for a selector that cannot be read. */
export const pressMore = (more: string): string => `(() => {
  let buttons;
  try { buttons = [...document.querySelectorAll(${JSON.stringify(more)})]; } catch { return null; }
  const button = buttons.findLast(${IS_USABLE});
  button?.click();
  return button !== undefined;
})()`;

/** What a button that loads more rows says, in a few languages, or is called in the markup. */
const MORE_TEXT =
  /^\W*((load|show|view|see) (\d+ )?(more|older|next)|more( results| items)?\W*$|(mehr|weitere)\b.*(laden|anzeigen)|(voir|afficher|charger) plus|(ver|cargar|mostrar|carregar) (más|mais)|(carica|mostra) altr|(laad|toon) meer|meer laden)/i;
const MORE_NAME = /(load|show)[-_]?more|^more$/i;

/** The label of a button right after the records that seems to load more of them, or null. */
export const findMoreButton = (selector: string | undefined): string =>
  withRecords(
    selector,
    `const last = records?.at(-1);
    if (!last) return null;
    const labelOf = (button) => (button.innerText || button.value || button.ariaLabel || '').trim();
    const leadsAway = (button) => button.matches('a[href]') && new URL(button.href, location).pathname !== location.pathname &&
      !button.href.startsWith('javascript:');
    const button = [...document.querySelectorAll('button, a, [role=button], input[type=button], input[type=submit]')]
      .filter((each) => last.compareDocumentPosition(each) === Node.DOCUMENT_POSITION_FOLLOWING)
      .filter((each) => !each.closest('aside, nav, body > footer') && !leadsAway(each))
      .filter(${IS_USABLE})
      .find((each) => ${MORE_TEXT}.test(labelOf(each)) || [each.id, ...each.classList].some((name) => ${MORE_NAME}.test(name)));
    return button ? labelOf(button) : null;`,
  );
