"""Copies of real tokenizers with a fault put in."""

import json

import tokviz
from tests.support import file_of
from tokviz.loading import load_files

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for call in m.tool_calls or [] %}{{ call.function | tojson }}{% endfor %}"
    "{% if loop.first and tools %}{{ tools | tojson }}{% endif %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIALS = ["<pad>", "<bos>", "<|im_start|>", "<|im_end|>", "<|endoftext|>"]
TEXT = "The river runs through the town, and then the other river joins it there.\n" * 5


def edited(name, edit):
    """A catalog entry's tokenizer.json, after `edit` has changed it in place."""
    document = json.loads(file_of(name).read_bytes())
    edit(document)
    return load_files({"edited.json": json.dumps(document).encode()})


def sound_files():
    """A small chat model with no fault, as parsed files by name."""
    trained = tokviz.train(TEXT, "bpe", 290, special_tokens=SPECIALS)
    return {
        "tokenizer.json": json.loads(trained.file),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "bos_token": "<bos>",
            "eos_token": "<|im_end|>",
            "pad_token": "<pad>",
            "chat_template": CHATML,
        },
        "config.json": {"vocab_size": 290, "bos_token_id": 1, "eos_token_id": 3},
        "generation_config.json": {"eos_token_id": [3, 4]},
    }


def written(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / name).write_bytes(data)
    return folder
