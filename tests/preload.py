"""Imported once by the server that starts the processes which the kill test kills, so that each is at work at once."""

import mocapstyle.models.cpu
import mocapstyle.operations.teaching
import mocapstyle.operations.view
import mocapstyle.store.upkeep  # noqa: F401
from mocapstyle.demo.generate import make_take
from mocapstyle.features.summaries import hand_made
from tests.takes import character

hand_made(character(make_take()).motion)
