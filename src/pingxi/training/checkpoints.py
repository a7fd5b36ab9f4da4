"""Find the checkpoint that a killed run goes on from."""

import json
import shutil
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError


def resume_point(folder: Path, run: dict[str, Any]) -> Path | None:
    """The newest whole checkpoint in ``folder``, which must belong to the same ``run``."""
    whole = []
    for checkpoint in folder.glob("checkpoint-*"):
        try:
            # Trainer writes this file last.
            state = json.loads((checkpoint / "trainer_state.json").read_bytes())
            whole.append((state["global_step"], checkpoint))
        except (FileNotFoundError, json.JSONDecodeError):
            shutil.rmtree(checkpoint)
    description = folder / "run.json"
    if not whole:
        folder.mkdir(parents=True, exist_ok=True)
        description.write_text(json.dumps(run))
        return None
    earlier = json.loads(description.read_bytes()) if description.exists() else {}
    if changed := [key for key in run if earlier.get(key) != run[key]]:
        raise PingxiError(
            f"{folder} holds an unfinished run with other {' and '.join(changed)}: "
            "repeat its command to resume it, or delete that folder"
        )
    return max(whole)[1]
