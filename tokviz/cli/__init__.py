"""The `tokviz` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from tokviz import __version__
from tokviz.cli import (
    checks,
    chunks,
    corpus,
    counting,
    linting,
    output,
    prompts,
    tokenizers,
    tokens,
    training,
    vocabulary,
    weights,
)
from tokviz.errors import TokvizError
from tokviz.view.labels import harmless

# What a shell reports for a program that SIGPIPE ends.
_CLOSED_PIPE = 141


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port.  [default: 8501 or the next free one]"
)
@click.option("--no-browser", is_flag=True, help="Don't open the browser.")
@click.option("--address", help="Listen here instead of on loopback, to host the app.")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Accept this host name instead of local ones.",
)
@click.option(
    "--trusted",
    is_flag=True,
    help="Let other people train, run models and download, as you can on your own machine.",
)
def serve(
    port: int | None,
    no_browser: bool,
    address: str | None,
    allow_host: tuple[str, ...],
    trusted: bool,
) -> None:
    """Start the app, and open it in the browser.

    \b
    Example:
      tokviz serve --port 8600
    """
    from tokviz.app.server import application

    given = {
        "port": port,
        "headless": no_browser,
        "address": address,
        "allowedHosts": list(allow_host),
    }
    settings = {f"server.{name}": value for name, value in given.items() if value}
    application.serve(settings, trusted=trusted)


_BY_JOB = {
    "Look at tokens": (
        tokens.show,
        tokens.compare,
        vocabulary.vocab,
        counting.count,
        tokens.explain,
        linting.lint,
    ),
    "Encode and cut": (counting.encode, counting.decode, chunks.truncate, chunks.split),
    "Model input": (prompts.chat, prompts.batch),
    "Corpora": (corpus.profile, corpus.languages),
    "Check and train": (checks.check, checks.diff, training.train),
    "Weights": (weights.glitch, weights.neighbors, weights.predict, weights.embed),
    "Tokenizers, and the app": (tokenizers.list_, tokenizers.info, tokenizers.fetch, serve),
}


class _Commands(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for job, commands in _BY_JOB.items():
            # Each one's first sentence, wrapped rather than cut.
            lines = [(f"{own.name:9}", own.get_short_help_str(limit=200)) for own in commands]
            with formatter.section(job):
                formatter.write_dl(lines)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except TokvizError as error:
            command = self.commands[context.invoked_subcommand or "serve"]
            raise click.ClickException(output.worded(error, command)) from error
        # click and Rich would each exit with 1 on a closed pipe, which here means a failed gate.
        except BrokenPipeError:
            return _CLOSED_PIPE
        except SystemExit as error:
            if isinstance(error.__context__, BrokenPipeError):
                return _CLOSED_PIPE
            raise


@click.group(
    cls=_Commands,
    commands=[command for commands in _BY_JOB.values() for command in commands],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="tokviz %(version)s")
@click.pass_context
def tokviz(context: click.Context) -> None:
    """See how language models split text. With no command, start the app.

    \b
    Examples:
      tokviz show "Tokenization is strange"
      tokviz count -m gpt2 -i README.md
      tokviz compare -m gpt2 -m llama-3 "1234567 euros"
    """
    if context.invoked_subcommand is None:
        context.invoke(serve)


def _run() -> int:
    try:
        status = tokviz.main(prog_name="tokviz", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except click.Abort:
        return 130
    except BrokenPipeError:
        return _CLOSED_PIPE
    except click.ClickException as error:
        problem = error.format_message()
        if isinstance(error, click.NoSuchOption):
            problem += " Put -- before text that starts with a dash."
    except OSError as error:
        problem = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    click.echo(f"tokviz: {harmless(problem)}".replace("\n", " "), err=True)
    return 2


def main() -> None:
    # NumPy's BLAS would start a thread for each core on import, which slows every short command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to what it frees.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Each of its threads keeps words of its own, and two already outrun the reading of a file.
    os.environ.setdefault("FASTOKENS_BPE_THREADS", "2")
    # Standard error is for tokviz's own notes, and not for other libraries' banners and bars.
    for setting in ("TRANSFORMERS_VERBOSITY", "HF_HUB_VERBOSITY"):
        os.environ.setdefault(setting, "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    gc.set_threshold(50_000)  # Start-up makes many objects and no garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    status = _run()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Freeing a vocabulary object by object takes a fifth of a short command's time.
    os._exit(status)
