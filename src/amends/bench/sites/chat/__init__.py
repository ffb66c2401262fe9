"""Natterly: channels, their messages and their members."""

from amends.bench.sites.chat import channels, members, messages

ROUTES = [*channels.routes, *messages.routes, *members.routes]
