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
