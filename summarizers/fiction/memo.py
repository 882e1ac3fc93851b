"""A bounded memo of what is derived from each story, shared by all scorers and trials."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from stas_core.document import English, Story

Function = TypeVar("Function", bound=Callable[..., Any])
_MOST_SENTENCES = 100_000  # over all stories
_MOST_RESULTS = 48  # for each story

# Hashing a story would cost more than most results, so keys are identities. An entry holds on to
# its story and its arguments, which keeps their identities from being reused.
_stories: OrderedDict[int, tuple[Story, OrderedDict[Any, Any]]] = OrderedDict()
_lock = threading.RLock()


def per_story(function: Function) -> Function:
    """Remember `function(story, *arguments)`. Callers must not change what it returns."""

    @functools.wraps(function)
    def remembered(story: Story, *arguments: Any) -> Any:
        key = (function, *(id(a) if isinstance(a, English) else a for a in arguments))
        with _lock:
            results = _results_of(story)
            if key not in results:
                results[key] = (function(story, *arguments), arguments)
            results.move_to_end(key)
            if len(results) > _MOST_RESULTS:
                results.popitem(last=False)
            return results[key][0]

    return cast(Function, remembered)


def _results_of(story: Story) -> OrderedDict[Any, Any]:
    if id(story) not in _stories:
        held = sum(len(each.tagged) + 1 for each, _ in _stories.values())
        while _stories and held + len(story.tagged) > _MOST_SENTENCES:
            oldest, _ = _stories.popitem(last=False)[1]
            held -= len(oldest.tagged) + 1
        _stories[id(story)] = (story, OrderedDict())
    _stories.move_to_end(id(story))
    return _stories[id(story)][1]
