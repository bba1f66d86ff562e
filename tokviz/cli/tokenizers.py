"""Commands about tokenizers themselves: info, list and fetch."""

import click

import tokviz
from tokviz.cli import models, options, output
from tokviz.errors import TokvizError
from tokviz.sources.catalog import DEFAULT, entries
from tokviz.view.reports.blocks import cell

_LISTED_SPECIALS = 8


@click.command()
@models.tokenizer(as_argument=True)
@options.formats()
def info(tokenizer: "tokviz.Tokenizer", format_: str) -> None:
    """Describe a tokenizer: its size, scores, special tokens, length limit and files.

    \b
    Example:
      tokviz info llama-3
    """
    facts = tokviz.facts(tokenizer)
    if format_ != "table":
        return output.json(facts) if format_ == "json" else output.rows([facts], format_)
    specials = [f"{text} {id_}" for text, id_ in facts["special_tokens"].items()]
    if (hidden := len(specials) - _LISTED_SPECIALS) > 0:
        specials[_LISTED_SPECIALS:] = [f"and {hidden:,} more"]
    notes = facts.pop("notes")
    facts |= {name: "none" for name in facts if name.endswith("_token") and not facts[name]}
    facts |= {
        "kinds": ", ".join(f"{count:,} {kind}" for kind, count in facts["kinds"].items()),
        "special_tokens": ", ".join(specials),
        "length_limit": facts["length_limit"] or "not stated",
        "files": ", ".join(facts["files"]),
        "add_special": " ".join(facts["add_special"]) or "nothing",
    }
    for name, value in facts.items():
        print(f"{name:15} {cell(name, value)}")
    output.notes(notes)
    return print(f"\n{tokenizer.vocabulary.scores.meaning} {tokenizer.vocabulary.scores.caveat}")


@click.command("list")
@options.formats()
def list_(format_: str) -> None:
    """List the catalog, the models folder and Ollama's models, and what is ready offline.

    \b
    Example:
      tokviz list
    """
    from tokviz.sources.catalog_files import listing

    output.rows(listing(), format_)


@click.command()
@click.argument("names", nargs=-1, shell_complete=models.complete_name)
@click.option(
    "-m", "--model", "more", multiple=True, metavar="NAME", help="The same as an argument."
)
@click.option("--all", "everything", is_flag=True, help="The whole catalog.")
def fetch(names: tuple[str, ...], more: tuple[str, ...], everything: bool) -> int:
    """Download tokenizers and their settings, or update them. A failure doesn't stop the rest.

    \b
    Example:
      tokviz fetch gemini-1.5 gpt2
    """
    status = 0
    for name in dict.fromkeys([*names, *more, *(entries() if everything else ())]) or [DEFAULT]:
        try:
            with output.progress(f"Downloading {name}") as progress:
                tokenizer = tokviz.fetch(name, progress=progress)
            output.write(f"{tokenizer.name} is ready offline.\n")
        except TokvizError as error:
            output.remark(f"tokviz: {output.worded(error, fetch)}")
            status = 2
    return status
