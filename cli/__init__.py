"""The mocapstyle command."""
