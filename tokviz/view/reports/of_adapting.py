"""The reports of an extended or pruned tokenizer, and of what extending would save."""

from tokviz.analysis.adapting.extend import Extended
from tokviz.analysis.adapting.prune import Pruned
from tokviz.analysis.adapting.savings import Savings
from tokviz.view.reports.blocks import Headline, Report, Sentence, Table, percent


def _curve(savings: Savings, whose: str = "") -> Report:
    rows = [row | {"saved": percent(row["saved"])} for row in savings.rows()]
    return [Table(rows, f"{whose}What extending saves on held-out text")] if rows else []


def savings_report(savings: Savings, whose: str = "") -> Report:
    return [*_curve(savings, whose), Sentence(whose + savings.verdict)]


def effects(adapted: Extended | Pruned) -> Report:
    """On other text, and on the model."""
    rows = [row | {"changed": percent(row["changed"])} for row in adapted.other_text]
    size = len(adapted.tokenizer.vocabulary.kinds)
    if isinstance(adapted, Extended):
        advice = f"The model needs {size:,} embedding rows, and training on the new entries."
    else:
        advice = f"The IDs have changed, so cut the model's embeddings to these {size:,} rows."
    return [Table(rows, "How other text changes"), Sentence(advice, "muted")]


def adapted_report(adapted: Extended | Pruned) -> Report:
    curve = _curve(adapted.savings) if isinstance(adapted, Extended) else []
    return [Headline(adapted.verdict), *curve, *effects(adapted)]
