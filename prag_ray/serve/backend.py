"""The recommender's calls to the explainer, which are bounded in time."""

import asyncio
from typing import Any

from ray.exceptions import RayActorError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle
from starlette.exceptions import HTTPException

from prag_ray.serve.explaining import Explained, Status
from prag_ray.serve.guard import AGAIN

_SILENT = (TimeoutError, RayActorError, BackPressureError, DeploymentUnavailableError)


class Backend:
    def __init__(self, handle: DeploymentHandle) -> None:
        self._handle, self.waiting = handle, 0

    async def call(self, seconds: float, *arguments: Any) -> Explained:
        """If the replica dies meanwhile, another is asked."""
        self.waiting += 1
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await self._handle.remote(*arguments)
                except RayActorError:
                    return await self._handle.remote(*arguments)
        except _SILENT:
            raise HTTPException(503, "The explainer is not answering.", AGAIN) from None
        finally:
            self.waiting -= 1

    async def status(self) -> Status | None:
        try:
            return await asyncio.wait_for(self._handle.status.remote(), 2)
        except _SILENT:
            return None
