from mocapstyle.features.facts import facts_of  # noqa: F401
