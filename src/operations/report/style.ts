import { html } from './markup.js';

/** The outcomes differ in lightness as well as in hue, so they survive colour blindness and a grey printer. */
export const style = html`<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1b2430; --soft: #5a6573; --line: #dfe3e8; --well: #f3f5f7;
  --good: #17694a; --bar: #4a7fb5; --complete: #8ccbb0; --failed: #c4281c; --blocked: #6b2c91; --truncated: #e08a00;
  --not-tried: #7d8793; --accepted: #2f6fb3; --provisional: #ece2a6; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #14181d; --ink: #e6e9ed; --soft: #9aa5b1; --line: #2d353e; --well: #1e242b; --good: #6fd3a6;
    --bar: #6ba0d8; --complete: #2c6e54; --failed: #ff7b6e; --blocked: #cf9bf0; --truncated: #f5b041; --accepted: #7fb6f0;
    --provisional: #6b6535; }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0 auto; max-width: 984px; padding: 32px; background: var(--paper); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; gap: 4px 14px; align-items: center; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 28px 0 6px; font-size: 17px; break-after: avoid; }
h3 { margin: 12px 0 2px; font-size: 14px; break-after: avoid; }
p { margin: 4px 0; }
p, small, dt, th, footer { color: var(--soft); font-weight: normal; font-size: 13px; }
.verdict { padding: 1px 12px; border: 1.5px solid; border-radius: 14px; font-weight: 600; color: var(--failed); }
.verdict.good { color: var(--good); }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 12px; margin: 18px 0 0; }
dl div { padding: 10px 14px; border-radius: 8px; background: var(--well); }
dd { margin: 0; font-size: 22px; font-weight: 600; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 0 24px; }
figure { margin: 0; }
figure, tr, .pair section { break-inside: avoid; }
svg { display: block; width: 100%; overflow: visible; }
text { fill: var(--soft); font-size: 11px; }
text.short { fill: var(--failed); font-weight: 600; }
.complete { --tone: var(--complete); } .failed { --tone: var(--failed); } .blocked { --tone: var(--blocked); }
.truncated { --tone: var(--truncated); } .not_tried { --tone: var(--not-tried); } .accepted { --tone: var(--accepted); }
.unasked { --tone: var(--well); } .bar { --tone: var(--bar); }
rect, circle { fill: var(--tone); }
.provisional { --tone: var(--provisional); }
rect.empty { fill: var(--paper); stroke: var(--tone); stroke-width: 1.5; }
i.empty { background: none; border: 1.5px solid var(--tone); }
text.none { fill: var(--ink); font-weight: 600; }
.notice { color: var(--ink); }
.ring { fill: none; stroke: var(--tone); stroke-width: 1.5; }
.dot { opacity: .7; }
.seam { stroke: var(--paper); }
.rule { stroke: var(--line); }
.cap { stroke: var(--failed); stroke-dasharray: 5 4; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; }
i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--tone); }
i.unasked { outline: 1px solid var(--line); }
.scroll { overflow-x: auto; }
table { width: 100%; min-width: 600px; border-collapse: collapse; font-size: 13px; }
th, td { padding: 6px 14px 6px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th, td:first-child, .outcome { white-space: nowrap; }
td { min-width: 80px; }
.checks td:first-child, .evidence td:first-child, .warnings td:first-child { width: 200px; }
.evidence td:last-child, .evidence th:last-child { text-align: right; }
.gaps th:last-child { width: 39%; }
code { font: 12px/1.6 ui-monospace, monospace; color: var(--ink); }
.scroll + article, article + article { margin-top: 48px; break-before: page; }
a { color: var(--accepted); }
footer { margin-top: 28px; }
@media (max-width: 600px) {
  body { padding: 16px; }
  :is(.checks, .evidence, .warnings) table { min-width: 0; }
  :is(.checks, .evidence, .warnings) td:first-child { width: 105px; white-space: normal; }
}
@media print { body { padding: 0; } }
</style>`;
