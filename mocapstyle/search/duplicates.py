from mocapstyle.copies import links
from mocapstyle.copies.links import find_links  # noqa
from mocapstyle.copies.relations import RELATIONS  # noqa


def group_links(clips, found):
    return [[(link.other, "") for link in group] for group in links.group_links(found)]
