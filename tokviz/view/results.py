"""Any result as HTML: in the token view if it has tokens to draw, and otherwise as its report."""

import html

from tokviz import limits
from tokviz.analysis.adapting.extend import Extended
from tokviz.analysis.adapting.prune import Pruned
from tokviz.analysis.adapting.savings import Savings
from tokviz.analysis.checks.check import Checkup
from tokviz.analysis.checks.diff import Diff
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.corpus.premiums import Premiums
from tokviz.analysis.corpus.profiles import Profile, Profiles
from tokviz.analysis.explain.replay import Explanation
from tokviz.analysis.lint.lints import Lint
from tokviz.analysis.logs.request_log import RequestLog
from tokviz.analysis.prompts.batches import Batch
from tokviz.analysis.prompts.chats import Chat, ChatComparison
from tokviz.analysis.prompts.prefixes import SharedPrefix
from tokviz.analysis.training.train import Trained
from tokviz.analysis.vocabulary.entry import EntryDetails
from tokviz.analysis.vocabulary.search import Extremes
from tokviz.analysis.vocabulary.words import WordTokens
from tokviz.analysis.weights.language_models import Prediction
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.result import Result
from tokviz.view.document import embed, page_around, page_of
from tokviz.view.payloads.batch_grid import grid
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.requests import ModelsBlocks, RequestBlocks
from tokviz.view.payloads.sections import sections_for_text
from tokviz.view.payloads.tokens import TokenBlocks
from tokviz.view.reports import of_adapting, of_checks, of_corpora, of_logs
from tokviz.view.reports.as_html import STYLES, as_html
from tokviz.view.reports.blocks import Report, Sentence, Table
from tokviz.view.reports.of_lints import lint_report


def _view(result: Result, most_blocks: int | None) -> str | None:
    match result:
        case Tokenization():
            return page_of(embed(TokenBlocks(result), most_blocks), result.tokenizer.label)
        case Comparison():
            title = ", ".join(lane.tokenizer.label for lane in result.tokenizations)
            return page_of(embed(LaneBlocks(result), most_blocks), title)
        case Explanation():
            sections = sections_for_text(result)
            return page_of({"kind": "lesson", "sections": sections}, result.tokenizer.label)
        case Batch():
            cells = grid(result, whole=most_blocks is None)
            cells["notice"] = " ".join([*result.notes, cells["notice"]]).strip()
            return page_of(cells, result.tokenizer.label)
        case Prediction(tokens, probabilities, generated):
            drawn = TokenBlocks(tokens, {"generated": generated}, probabilities)
            return page_of(embed(drawn, most_blocks), tokens.tokenizer.label)
        case Chat():
            return page_of(embed(RequestBlocks(result), most_blocks), "Where the tokens go")
        case ChatComparison():
            return page_of(embed(ModelsBlocks(result)), "Where the tokens go")
        case SharedPrefix():
            blocks = RequestBlocks(result.chats[1], result)
            return page_of(embed(blocks, most_blocks), "What two requests share")
    return None


def _report(result: Result) -> Report:
    match result:
        case Diff():
            return of_checks.diff_report(result)
        case Checkup():
            return of_checks.checkup_report(result)
        case Lint():
            return lint_report(result)
        case Profile() | Profiles():
            profiles = result if isinstance(result, Profiles) else Profiles([result])
            return of_corpora.profile_report(profiles, profiles.summaries())
        case RequestLog():
            return of_logs.log_report(result)
        case Premiums():
            return of_corpora.premiums_report(result)
        case Extremes(tokenizer) | EntryDetails(tokenizer) | WordTokens(tokenizer):
            return [Table(result.rows()), Sentence(tokenizer.vocabulary.scores.caption, "muted")]
        case Extended() | Pruned():
            return of_adapting.adapted_report(result)
        case Savings():
            return of_adapting.savings_report(result)
        case Trained(tokenizer):
            return [Sentence(tokenizer.description), Table(result.rows(), "On held-out text")]
    return [Table(result.rows())]


def _with_notes(result: Result, report: Report) -> str:
    return STYLES + as_html([*report, *(Sentence(note, "muted") for note in result.notes)])


def report_page(result: Result, report: Report) -> str:
    return page_around(_with_notes(result, report), type(result).__name__)


def to_html(result: Result) -> str:
    """A page that shows any of tokviz's results, and needs no network."""
    if not isinstance(result, Result):
        raise TokvizError(f"to_html takes one of tokviz's results, not {type(result).__name__}.")
    return _view(result, None) or report_page(result, _report(result))


def in_notebook(result: Result) -> str:
    if (page := _view(result, limits.EMBEDDED_BLOCKS)) is None:
        return _with_notes(result, _report(result))
    # A frame keeps the view's styles and the notebook's apart.
    return (
        f'<iframe title="{type(result).__name__}" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:420px;border:0"></iframe>'
    )
