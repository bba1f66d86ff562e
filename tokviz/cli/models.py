"""The options that name tokenizers, and loading those with a progress bar."""

from collections.abc import Callable

import click

import tokviz
from tokviz.cli import output
from tokviz.cli.options import Decorator, bundle
from tokviz.errors import TokvizError
from tokviz.sources.catalog import DEFAULT
from tokviz.wording import listed


def complete_name(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from tokviz.loading import own_names
    from tokviz.sources.catalog import entries, model_names

    names = dict.fromkeys([*entries(), *own_names(), *model_names()])
    return [name for name in names if name.startswith(start)]


def load(name: str, pattern: str | None = None) -> "tokviz.Tokenizer":
    with output.progress(f"Downloading {name}") as progress:
        return tokviz.load(name, pattern=pattern, progress=progress)


def note_if_unused(pattern: str | None, loaded: "list[tokviz.Tokenizer]") -> None:
    """Among several tokenizers, --pattern need be meant for only one."""
    if pattern and not any(each.origin.settings.takes_pattern for each in loaded):
        names = listed([*dict.fromkeys(each.name for each in loaded)] or ["a request's model"])
        output.remark(
            f"--pattern has no effect on {names}. It is for a bare rank file or vocab.json."
        )


pattern = click.option(
    "--pattern", metavar="NAME", help="The split pattern, for a bare rank file or vocab.json."
)


def _model_options(defaults: tuple[str, ...], more: str) -> dict[str, Decorator]:
    return {
        "names": click.option(
            *("-m", "--model", "names"),
            multiple=True,
            default=defaults,
            show_default=True,
            metavar="NAME",
            shell_complete=complete_name,
            help=f"A catalog, model or Ollama name, Hub ID, file or folder.{more}",
        ),
        "pattern": pattern,
    }


def tokenizer(default: str = DEFAULT, *, as_argument: bool = False) -> Decorator:
    def build(
        names: tuple[str, ...], pattern: str | None, name: str | None = None
    ) -> "tokviz.Tokenizer":
        source = click.get_current_context().get_parameter_source("names")
        if name is not None:
            names = (name,) if source == click.core.ParameterSource.DEFAULT else (name, *names)
        if len(names) > 1:
            raise TokvizError("This command takes one -m. `compare` and `count` take several.")
        loaded = load(names[0], pattern)
        note_if_unused(pattern, [loaded])
        return loaded

    argument = click.argument("name", required=False, shell_complete=complete_name)
    given = _model_options((default,), "") | ({"name": argument} if as_argument else {})
    return bundle("tokenizer", build, given)


def load_for_chats(name: str, pattern: str | None) -> "tokviz.Tokenizer":
    """As `load`, and a hosted model that has no published tokenizer gets its stand-in."""
    from tokviz.analysis.prompts.models import or_stand_in

    source = or_stand_in(name, load)
    return load(name, pattern) if source is name else tokviz.load(source)


def tokenizers(
    *defaults: str, load: "Callable[[str, str | None], tokviz.Tokenizer]" = load
) -> Decorator:
    def build(names: tuple[str, ...], pattern: str | None) -> "list[tokviz.Tokenizer]":
        from tokviz.loading import load_all

        loaded = load_all([load(name, pattern) for name in dict.fromkeys(names)])
        note_if_unused(pattern, loaded)
        return loaded

    return bundle("tokenizers", build, _model_options(defaults or (DEFAULT,), " Repeatable."))
