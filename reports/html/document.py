"""What every HTML page shares. Each is ASCII, and its policy lets it fetch nothing."""

import base64
import hashlib
import html

from stas_core.console import printable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; }
:root { --paper: #fff; --ink: #1b1b1b; --faint: #595959; --line: #d0d0d0; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #17181a; --ink: #ececec; --faint: #adadad; --line: #444; }
}
body {
  margin: 0; background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 1rem/1.5 system-ui, sans-serif;
}
main { max-width: 70rem; margin: auto; padding: 1rem; }
ul { padding-left: 1.2rem; }
.small { font-size: .85rem; color: var(--faint); margin: .3rem 0; }
"""


def escaped(text: str) -> str:
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()


def opening(title: str, style: str, script: str) -> str:
    """Up to <main>. The page may run no other script than this one."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>{_STYLE}{style}</style>\n</head>\n<body>\n<main>"
    )
