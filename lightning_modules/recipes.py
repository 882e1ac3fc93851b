"""A model's recipes, and the check of its hyperparameters. Loads without torch."""

import difflib
import inspect
import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml

from stas_core import UserError
from stas_core.settings import flatten

MODELS = ("stas", "pacsum", "skipthought")
PROFILES = ("quick", "laptop", "paper")
DATASETS = ("cnndm", "nyt", "fiction", "own")

# In a constructor's annotations, a pair of numbers is the range that a value must lie in.
Count = Annotated[int, (1, math.inf)]
Width = Annotated[int, (4, math.inf)]
Vocabulary = Annotated[int, (8, math.inf)]
Rate = Annotated[float, (0, math.inf)]
Fraction = Annotated[float, (0, 1)]
Seed = Annotated[int, (0, 2**31 - 1)]
Precision = Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
Splitter = Literal["builtin", "stanza"]

_IN_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    NoneType: "None",
}


def recipe_parts(model: str, profile: str) -> dict[str, dict[str, Any]]:
    """Each part of a recipe, as settings by dotted key. The part `settings` is its base."""
    check_name("model", model, MODELS)
    recipes = _recipes(model)
    check_name("profile", profile, recipes)
    own = dict(recipes[profile])
    parts = recipe_parts(model, own.pop("extends")) if "extends" in own else {}
    return parts | {key: parts.get(key, {}) | flatten(part) for key, part in own.items()}


@cache
def _recipes(model: str) -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name(f"{model}.yaml").read_bytes())


def profile_settings(profile: str, dataset: str, bundled: bool) -> dict[str, Any]:
    """The settings that the models' recipes give for one corpus."""
    check_name("dataset", dataset, DATASETS)
    settings: dict[str, Any] = {}
    for part in ("settings", dataset, *(["bundled"] if bundled else [])):
        for model in MODELS:
            settings |= recipe_parts(model, profile).get(part, {})
    return settings


@cache
def recipe_of(cls: Any, profile: str | None, dataset: str, bundled: bool) -> dict[str, Any]:
    """Every hyperparameter that a profile gives one of our modules. With no profile, none."""
    if profile not in PROFILES:
        return {}
    settings = profile_settings(profile, dataset if dataset in DATASETS else "own", bundled)
    defaults = {name: each.default for name, each in hyperparameters(cls).items()}
    return defaults | cls.hyperparameters_of(settings)


def own_recipes(cls: type) -> Mapping[str, Mapping[str, Any]]:
    """Each profile's hyperparameters, from a module's `recipes`: a dict, or a file beside it."""
    owner = next(each for each in cls.__mro__ if "recipes" in vars(each))
    recipes, source = vars(owner)["recipes"], f"{cls.__name__}.recipes"
    if recipes is None:
        return {profile: {} for profile in PROFILES}
    if isinstance(recipes, str | Path):
        # A file that was run without being imported is known only to its functions.
        functions = (
            inspect.unwrap(each) for each in vars(owner).values() if inspect.isfunction(each)
        )
        home = next((each.__code__.co_filename for each in functions), None)
        path = Path(home or inspect.getfile(owner)).parent / recipes
        try:  # OmegaConf reads 1e-3 as a number, where PyYAML makes it a string
            from omegaconf import OmegaConf

            recipes, source = OmegaConf.to_container(OmegaConf.load(path)), str(path)
        except (OSError, ValueError, yaml.YAMLError) as error:
            cause = " ".join(str(error).split())
            raise UserError(f"cannot read the recipes in {path}: {cause}. Fix that file.") from None
    if not isinstance(recipes, Mapping) or not all(
        isinstance(each, Mapping | None) for each in recipes.values()
    ):
        raise UserError(
            f"{source} must give each profile's hyperparameters, as in quick: {{lr: 0.1}}."
        )
    return {profile: each or {} for profile, each in recipes.items()}


def own_recipe(cls: type, profile: str, parts: Iterable[str] = ()) -> dict[str, Any]:
    """A profile's hyperparameters, under those of any of these other `parts` of the recipes."""
    recipes = own_recipes(cls)
    check_name(f"recipe of {cls.__name__} for the profile", profile, recipes)
    return {
        key: value for name in (profile, *parts) for key, value in recipes.get(name, {}).items()
    }


def check_name(kind: str, name: str, known: Iterable[str]) -> None:
    known = list(known)
    if name not in known:
        near = difflib.get_close_matches(str(name), known, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"Give one of {', '.join(known)}."
        raise UserError(f"there is no {kind} '{name}'. {hint if known else 'It takes none.'}")


def hyperparameters(cls: type) -> dict[str, inspect.Parameter]:
    """A constructor's named arguments, with those that its `**` hands on to a parent's."""
    found: dict[str, inspect.Parameter] = {}
    for constructor in (vars(each)["__init__"] for each in cls.__mro__ if "__init__" in vars(each)):
        try:
            hints = get_type_hints(constructor, include_extras=True)
        except NameError:  # a name that is imported only for a type checker
            hints = {}
        _, *parameters = inspect.signature(constructor).parameters.values()
        for each in parameters:
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                found.setdefault(each.name, each.replace(annotation=hints.get(each.name, Any)))
        if not any(each.kind == each.VAR_KEYWORD for each in parameters):
            break
    return found


def check_hyperparameters(cls: type, values: Mapping[str, Any]) -> None:
    """Refuse an unknown name, and a value that its annotation does not allow."""
    known = hyperparameters(cls)
    for name, value in values.items():
        check_name(f"{cls.__name__} hyperparameter", name, known)
        if wanted := _wanted(known[name].annotation, value):
            raise UserError(f"{cls.__name__}'s {name} cannot be {value!r}. Give {wanted}.")


def check_own_hyperparameters(cls: type, saved: Mapping[str, Any]) -> None:
    """Those of `cls`, among what a subclass may have added to."""
    check_hyperparameters(cls, {name: saved[name] for name in hyperparameters(cls)})


def _wanted(kind: Any, value: Any) -> str | None:
    """What to give instead, or None if the value will do or the type is not a plain one."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        each = [_wanted(option, value) for option in arguments]
        return ", or ".join(map(str, each)) if all(each) else None
    if origin is Literal:
        return None if value in arguments else " or ".join(map(repr, arguments))
    if origin is Annotated and isinstance(arguments[1], tuple):
        least, most = arguments[1]
        if not _wanted(arguments[0], value) and least <= value <= most:
            return None
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        return f"{_IN_WORDS[arguments[0]]} {span}"
    if not isinstance(kind, type) or kind not in _IN_WORDS:
        return None
    # Exact types, as a checkpoint that held NumPy's would not load under weights_only.
    is_number = type(value) in (int, float) and math.isfinite(value)
    return None if (is_number if kind is float else type(value) is kind) else _IN_WORDS[kind]
