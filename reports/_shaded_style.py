"""The shaded page's style sheet."""

STYLE = """
:root {
  color-scheme: light dark;
  --paper: #fff; --ink: #1b1b1b; --faint: #595959; --line: #d0d0d0;
  --score: 255 186 48; --attention: 30 110 220; --strength: .7;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #17181a; --ink: #ececec; --faint: #adadad; --line: #444;
    --attention: 110 170 255; --strength: .4;
  }
}
html { scroll-padding: 2rem 0 7rem; }
body {
  margin: 0; background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 1.05rem/1.7 system-ui, sans-serif;
}
main { max-width: 70rem; margin: auto; padding: 1rem 1rem 7rem; }
article + article { border-top: 1px solid var(--line); margin-top: 2rem; }
h1 { font-size: 1.3rem; margin-bottom: 0; }
h2 { font-size: 1.1rem; margin-bottom: 0; }
ul, .text { max-width: 44rem; }
ul { padding-left: 1.2rem; }
a { color: inherit; text-decoration: none; }
a:hover { text-decoration: underline; }
.small { font-size: .85rem; color: var(--faint); margin: .3rem 0; }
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
figure { margin: 1rem auto; max-width: 22rem; }
canvas { width: 100%; cursor: crosshair; }
#status {
  position: fixed; inset: auto 0 0; margin: 0; padding: .5rem 1rem; font-size: .85rem;
  line-height: 1.4; background: var(--paper); border-top: 1px solid var(--line);
}
@media (min-width: 56rem) {
  .reading { display: flex; gap: 2rem; align-items: flex-start; }
  .text { flex: 1; }
  figure { order: 1; flex: 0 0 22rem; position: sticky; top: 1rem; }
}
@media print {
  #status { display: none; }
  .s, .key { print-color-adjust: exact; }
}
"""
