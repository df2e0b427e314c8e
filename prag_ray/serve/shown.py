"""The log of what the service has shown, as JSON lines."""

import json
import logging
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


class Shown:
    """Each replica has its own file for each day. A failure to write costs no answer."""

    def __init__(self, folder: str) -> None:
        self._folder, self._name = Path(folder) if folder else None, uuid.uuid4().hex[:8]
        self._problem: str | None = None

    def note(self, route: str, asked: dict[str, Any], answer: dict[str, Any]) -> None:
        if not self._folder:
            return
        now, items = datetime.now(UTC), []
        for rank, row in enumerate(answer["items"], 1):
            cited = row.get("explanation", {}).get("citations")
            own = {"item": row["item"], "rank": rank, "score": row["score"]}
            own |= {"source": row["because"]["source"]}
            items.append(own | {"cited": cited[0]["review_id"] if cited else None})
        line = {"request_id": answer["request_id"], "time": now.isoformat(), "type": "impression"}
        line |= {"route": route, "version": answer["version"], **asked, "items": items}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / f"shown-{now:%Y%m%d}-{self._name}.jsonl").open("a") as file:
                file.write(json.dumps(line) + "\n")
            self._problem = None
        except OSError as error:
            if self._problem != (problem := f"cannot write serve.log: {error}"):
                logging.getLogger("ray.serve").error(problem)
            self._problem = problem
