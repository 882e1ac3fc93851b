"""The place and the agency with which a news story opens, such as `LONDON (Reuters) -`."""

import re
from collections.abc import Sequence

_AGENCY = r"(?i:cnn\w*(?:[ .]\w+){0,2}|ap|afp|upi|reuters|bloomberg|xinhua|ani|pti|aap|dpa|efe)"
_DASH = r" *(?:--?|[—–]) *"
_PLACE = r"[^\W\d_][\w.'’-]*(?: ?,? [\w.'’-]+){0,6} ?,? "
_OPENS = r"(?=[A-Z\d\"'“‘$\[])"
_DATELINE = re.compile(
    rf"(?:{_PLACE})?(?:\( ?|-lrb- ){_AGENCY}(?: ?\)| -rrb-)(?:{_DASH}|: | ?{_OPENS})"
    rf"|(?:\( |-lrb- ){_AGENCY}(?: \)| -rrb-) "
    rf"|(?:{_PLACE})?\([A-Z][\w.&' ]{{1,30}}\){_DASH}{_OPENS}"
    rf"|\((?![IVX]+\))[A-Z][\w.&']+(?: [A-Z][\w.&']*){{0,3}}\) ?{_OPENS}"
    rf"|[A-Z][A-Z.' ]{{2,24}}[A-Z.](?:, [A-Z][\w.]*(?: [\w.]+){{0,2}}){{0,2}}"
    rf"(?: - | ?(?:--|[—–]) ?){_OPENS}"
)
_SEARCHED = 8  # sentences, as an editor's note may come first


def datelines(sentences: Sequence[str]) -> dict[int, int]:
    """For each sentence that opens with one and goes on, where the rest of it starts."""
    found = {i: _DATELINE.match(sentence) for i, sentence in enumerate(sentences[:_SEARCHED])}
    return {
        i: match.end()
        for i, match in found.items()
        if match and sentences[i][match.end() :].strip()
    }
