"""The style sheet of a shaded text."""

STYLE = """
:root { --score: 255 186 48; --attention: 30 110 220; --strength: .7; }
@media (prefers-color-scheme: dark) { :root { --attention: 110 170 255; --strength: .4; } }
.text { max-width: 44rem; line-height: 1.7; }
.s, .key {
  color: var(--ink); padding: .12em 0;
  background: rgb(var(--score) / calc(var(--shade, 0) * var(--strength)));
}
.key { padding: .12em .4em; white-space: nowrap; }
.s { cursor: pointer; }
.unscored { color: var(--faint); }
.pick { font-weight: 600; text-decoration: underline 2px; text-underline-offset: .22em; }
.attends { background: rgb(var(--attention) / calc(var(--share, .6) * .5)); }
.current, .s:focus-visible { outline: 2px solid var(--ink); outline-offset: 1px; }
.reading figure { margin: 1rem auto; max-width: 22rem; }
canvas { width: 100%; cursor: crosshair; }
.status {
  inset: auto 0 0; margin: 0; padding: .5rem 1rem; font-size: .85rem;
  line-height: 1.4; background: var(--paper); border-top: 1px solid var(--line);
}
@media (min-width: 56rem) {
  .reading { display: flex; gap: 2rem; align-items: flex-start; }
  .text { flex: 1; }
  .reading figure { order: 1; flex: 0 0 22rem; position: sticky; top: 1rem; }
}
@media print {
  .status { display: none; }
  .s, .key { print-color-adjust: exact; }
}
"""
