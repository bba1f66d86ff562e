"""A tokenizer.json and a model's settings, with only some entries and under new IDs."""

import json
from collections.abc import Mapping
from typing import Any

from tokviz.analysis.adapting.settings_files import WITH_IDS, stop_ids, with_new_ids
from tokviz.analysis.training.saving import json_file
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.conversion import TokenizerJson
from tokviz.engines.huggingface.entries import merges


def named_ids(source: Tokenizer, document: TokenizerJson) -> set[int]:
    """The IDs that the pipeline or the settings refer to."""
    found = {content for content, _ in source.engine.template(True) if isinstance(content, int)}
    found.update(stop_ids(source))
    if padding := document.get("padding"):
        found.add(padding["pad_id"])

    def note(id_: int) -> int:
        found.add(id_)
        return id_

    for name in WITH_IDS:
        with_new_ids(source.origin.settings.json(name), note)
    return found & set(source.vocabulary.ids.tolist())


def _post_processor(step: TokenizerJson | None, new_ids: Mapping[int, int]) -> TokenizerJson | None:
    if step is None:
        return None
    changed: TokenizerJson = {
        key: [step[key][0], new_ids[step[key][1]]] for key in ("cls", "sep") if key in step
    }
    if "processors" in step:
        changed["processors"] = [_post_processor(inner, new_ids) for inner in step["processors"]]
    if "special_tokens" in step:
        changed["special_tokens"] = {
            name: token | {"ids": [new_ids[id_] for id_ in token["ids"]]}
            for name, token in step["special_tokens"].items()
            if new_ids.keys() >= set(token["ids"])
        }
    return step | changed


def renumbered(document: TokenizerJson, new_ids: Mapping[int, int]) -> TokenizerJson:
    model = dict(document["model"])
    if isinstance(stored := model["vocab"], list):
        model["vocab"] = [entry for id_, entry in enumerate(stored) if id_ in new_ids]
        model["unk_id"] = new_ids.get(model.get("unk_id", -1))
    else:
        kept = {piece: new_ids[id_] for piece, id_ in stored.items() if id_ in new_ids}
        model["merges"] = [m[:2] for m in merges(model) if all(map(kept.__contains__, m))]
        model["vocab"] = kept
    changed = {
        "model": model,
        "added_tokens": [t | {"id": new_ids[t["id"]]} for t in document["added_tokens"]],
        "post_processor": _post_processor(document.get("post_processor"), new_ids),
    }
    if padding := document.get("padding"):
        changed["padding"] = padding | {"pad_id": new_ids.get(padding["pad_id"], 0)}
    return document | changed


def _resized(config: Any, size: int) -> Any:
    """A model of several parts keeps its vocabulary's size with the one that reads text."""
    if not isinstance(config, dict):
        return config
    inner = {k: _resized(config[k], size) for k in ("text_config", "decoder") if k in config}
    return config | inner | ({"vocab_size": size} if "vocab_size" in config else {})


def renumbered_settings(files: dict[str, bytes], new_ids: Mapping[int, int]) -> dict[str, bytes]:
    def renumber(id_: int) -> int:
        return new_ids.get(id_, id_)  # Such as -1 for no token.

    return files | {
        name: json_file(_resized(with_new_ids(json.loads(files[name]), renumber), len(new_ids)))
        for name in WITH_IDS
        if name in files
    }
