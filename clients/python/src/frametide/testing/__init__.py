"""Private worlds whose frames run only when a test steps them. With pytest, ask for the fixture `frametide_world`."""

from ._base import LeakError
from ._seeds import seeds
from ._server import Server
from ._world import AsyncBot, AsyncWorld, Bot, World

__all__ = ["AsyncBot", "AsyncWorld", "Bot", "LeakError", "Server", "World", "seeds"]
