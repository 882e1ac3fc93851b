"""The report's style sheet. A verdict has a sign as well as a colour."""

STYLE = r"""
:root { --tint: #f3f4f6; --link: #005a9c; --yes: #d8ebf8; --no: #fde0cc; }
@media (prefers-color-scheme: dark) {
  :root { --tint: #24262a; --link: #8cc4f5; --yes: #17405e; --no: #64300d; }
}
h1 { font-size: 1.6rem; margin: .5rem 0; }
h2 { font-size: 1.25rem; margin: 2.2rem 0 .4rem; }
h2 { padding-top: .8rem; border-top: 1px solid var(--line); }
h3 { font-size: 1.05rem; margin: 1.5rem 0 .3rem; }
details h3 { font-size: .9rem; margin: .8rem 0 0; }
a, summary { color: var(--link); }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1rem; font-size: .9rem; }
#verdicts h2 { margin-top: 1rem; }
.notes { font-size: .9rem; margin: .4rem 0; max-width: 60rem; }
.alert { background: var(--no); padding: .6rem .8rem; font-weight: 600; border-radius: .3rem; }
.caption { font-weight: 600; margin: 1.2rem 0 .3rem; }
.scroll { overflow-x: auto; max-width: 100%; }
table {
  border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums;
  border-block: 2px solid var(--ink); overflow-wrap: normal;
}
th, td { padding: .25rem .6rem; text-align: right; vertical-align: baseline; }
thead th { border-bottom: 1px solid var(--ink); vertical-align: bottom; }
tbody tr + tr > * { border-top: 1px solid var(--line); }
tbody th { font-weight: normal; }
.number, .published { white-space: nowrap; }
.words { text-align: left; min-width: 3.5rem; max-width: 28rem; overflow-wrap: break-word; }
.published { background: var(--tint); font-style: italic; }
tr > :first-child { position: sticky; left: 0; background: var(--paper); min-width: 7.5rem; }
.supported, .contradicted, .inconclusive {
  padding: .1em .45em; border-radius: .3em; white-space: nowrap;
}
.supported { background: var(--yes); font-weight: 600; }
.contradicted { background: var(--no); font-weight: 600; }
.inconclusive { background: var(--tint); }
.supported::before { content: "\2713\a0"; }
.contradicted::before { content: "\2717\a0"; }
.inconclusive::before { content: "?\a0"; }
.gallery { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1rem 0; align-items: flex-start; }
img { display: block; max-width: 100%; height: auto; }
details { margin: .5rem 0; }
summary { cursor: pointer; font-size: .9rem; }
dl { font-size: .85rem; margin: .4rem 0; }
dt { font-weight: 600; margin-top: .3rem; }
dd { margin: 0; }
code { background: var(--tint); user-select: all; }
.reading { font-size: .92rem; }
.status { position: sticky; }
@media (min-width: 48rem) {
  dl { display: grid; grid-template-columns: fit-content(18rem) 1fr; gap: .2rem 1rem; }
  dt { margin: 0; }
}
@media (max-width: 30rem) {
  .caption::after { content: " Scroll \2192"; font-weight: normal; color: var(--faint); }
  th, td { padding-inline: .4rem; }
  .words { max-width: 11rem; }
}
@media print {
  nav { display: none; }
  table { font-size: .7rem; }
  img, tr { break-inside: avoid; }
}
"""
