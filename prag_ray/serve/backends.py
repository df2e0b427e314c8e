"""The gateway's calls to a deployment: bounded in number and in time."""

import asyncio
from typing import Any

from ray.exceptions import RayActorError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle
from starlette.exceptions import HTTPException

from prag_ray.serve.guard import AGAIN
from prag_ray.serve.replicas import Status


class Backend:
    def __init__(self, name: str, handle: DeploymentHandle, places: int) -> None:
        self.name, self.waiting = name, 0
        self._handle, self._places = handle, places

    async def call(self, seconds: float, *arguments: Any) -> Any:
        """If the replica dies meanwhile, another is asked."""
        if self.waiting >= self._places:
            raise HTTPException(429, f"The {self.name}'s queue is full. Try again.", AGAIN)
        self.waiting += 1
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await self._handle.remote(*arguments)
                except RayActorError:
                    return await self._handle.remote(*arguments)
        except (TimeoutError, RayActorError, BackPressureError, DeploymentUnavailableError):
            raise HTTPException(503, f"The {self.name} is not answering.", AGAIN) from None
        finally:
            self.waiting -= 1

    async def status(self) -> Status | None:
        try:
            return await asyncio.wait_for(self._handle.status.remote(), 2)
        except (TimeoutError, RayActorError, BackPressureError, DeploymentUnavailableError):
            return None
