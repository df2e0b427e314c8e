"""Asks the server, within the limit on requests, and never twice."""

import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from prag_ray.data.storage.hashes import digest
from prag_ray.errors import UserError
from prag_ray.wording.config import RemoteConfig
from prag_ray.wording.remote.answers import Answers
from prag_ray.wording.remote.usage import USAGE, spend

_UNANSWERABLE = ("content_filter", "context_length_exceeded", "invalid_prompt")


class Task(NamedTuple):
    """Review text goes only into `data`, which is sent as JSON, apart from the instruction."""

    instruction: str
    data: str
    reviews: tuple[str, ...] = ()  # that the answer may quote

    @classmethod
    def of(cls, instruction: str, reviews: Sequence[str] = (), **data: Any) -> "Task":
        return cls(instruction, json.dumps(data, ensure_ascii=False), tuple(reviews))


@dataclass(frozen=True)
class Server:
    """It holds no key: each process reads that from its own environment."""

    config: RemoteConfig
    answers: Answers

    def ask(self, tasks: Sequence[Task]) -> list[str]:
        """An answer that is cut off or refused is empty."""
        keys = [digest(self.config.model, task.instruction, task.data) for task in tasks]
        found = {key: self._stored(key) for key in keys}
        if new := {key: task for key, task in zip(keys, tasks, strict=True) if found[key] is None}:
            found |= zip(new, self._bought(new), strict=True)
        return [found[key] or "" for key in keys]

    def _stored(self, key: str) -> str | None:
        return self.answers.get(key) or self.answers.get(self._empty(key))

    def _empty(self, key: str) -> str:
        """The key of an empty answer, which a higher limit on tokens may fill."""
        return digest(key, self.config.max_tokens)

    def _bought(self, tasks: dict[str, Task]) -> list[str]:
        import openai

        config, failed = self.config, threading.Event()
        secret = os.environ.get(config.key_variable, "").strip()

        def one(key: str) -> str:
            with self._lock(f"key-{key[:2]}"), self._slot():
                if failed.is_set():
                    return ""
                if (answer := self._stored(key)) is None:  # another worker may have asked
                    try:
                        answer = self._completed(client, tasks[key])
                    except openai.OpenAIError as error:
                        failed.set()
                        raise self._explained(error, secret) from None
                    self.answers.put(
                        key if answer else self._empty(key), answer, tasks[key].reviews
                    )
                return answer

        with (
            openai.OpenAI(
                base_url=config.url,
                api_key=secret or "none",
                timeout=config.timeout_seconds,
                max_retries=config.retries,
            ) as client,
            ThreadPoolExecutor(config.concurrency) as pool,
        ):
            return list(pool.map(one, tasks))

    def _completed(self, client: Any, task: Task) -> str:
        import openai

        config = self.config
        limits: dict[str, Any] = {"max_tokens": config.max_tokens, "temperature": 0}
        try:
            reply = client.chat.completions.create(
                model=config.model,
                messages=[
                    {"role": "system", "content": task.instruction},
                    {"role": "user", "content": task.data},
                ],
                **{"max_completion_tokens": config.max_tokens} if config.reasoning else limits,
            )
        except openai.BadRequestError as error:
            if error.code not in _UNANSWERABLE:
                raise
            return ""
        if getattr(reply, "choices", None) is None:
            raise openai.OpenAIError("the answer is no chat completion")
        spend(*(getattr(reply.usage, name, 0) or 0 for name in USAGE[1:]))
        whole = (c for c in reply.choices if c.finish_reason not in ("length", "content_filter"))
        content = next((getattr(choice.message, "content", None) for choice in whole), None)
        return content.strip() if isinstance(content, str) else ""

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """One of `concurrency`, which all of a user's processes on a machine share."""
        for number in cycle(range(self.config.concurrency)):
            try:
                held = self._lock(str(number)).acquire(0)
            except Timeout:
                time.sleep(0.05 / self.config.concurrency)
                continue
            with held:
                yield
            return

    def _lock(self, name: str) -> FileLock:
        server = digest(str(Path.home()), self.config.url)
        return FileLock(Path(tempfile.gettempdir(), f"prag-ray-{server}", f"{name}.lock"))

    def _explained(self, error: Exception, secret: str) -> UserError:
        """A server's message may repeat the key."""
        config, status = self.config, getattr(error, "status_code", None)
        said = " ".join((str(error).replace(secret, "…") if secret else str(error)).split())[:200]
        advice = "Check the server, remote.model and remote.timeout_seconds."
        if status in (401, 403):
            said, advice = f"status {status}", f"Set {config.key_variable}, on every node."
        elif status == 429:
            advice = "Lower remote.concurrency, or raise remote.retries."
        return UserError(
            f"remote.url={config.url}: {said.rstrip('.')}. {advice} The answers so far are kept."
        )
