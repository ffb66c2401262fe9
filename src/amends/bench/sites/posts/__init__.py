"""Quillboard: what the user shows to everyone."""

from amends.bench.sites.posts import pastes, profile, timeline

ROUTES = [*timeline.routes, *pastes.routes, *profile.routes]
