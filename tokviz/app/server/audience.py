"""Whom the app serves: people whom its operator trusts, or strangers."""

import ipaddress
import os
from collections.abc import Sequence

from tokviz import limits
from tokviz.app.state import forgetting, numbers, workload

TRUSTED = "TOKVIZ_TRUSTED"


def _is_loopback(host: str) -> bool:
    name = host.strip().lower().rstrip(".")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.startswith("unix://")


def is_strangers(address: str | None, hosts: Sequence[str]) -> bool:
    """To Streamlit, no address means every interface, and no hosts means every name."""
    is_local = bool(hosts) and all(map(_is_loopback, [address or "", *hosts]))
    return not is_local and os.environ.get(TRUSTED) != "1"


def prepare_for_strangers() -> None:
    """This must come before anything is loaded, and before huggingface_hub is imported."""
    from tokviz.loading import kept

    limits.lower_for_strangers()
    if stated := os.environ.get("TOKVIZ_MEMORY_MB"):
        limits.STRANGERS_MEMORY_BYTES = limits.MEGABYTE * numbers.whole("TOKVIZ_MEMORY_MB", stated)
    os.environ["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"  # Also one that `hf auth login` has saved.
    for secret in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        os.environ.pop(secret, None)
    kept.one_at_a_time, kept.turn_to_load = workload.one_at_a_time, workload.turn_to_load
    workload.make_room = forgetting.make_room
