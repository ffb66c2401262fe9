"""Larkpost: folders of mail, and what is done to mail that arrives."""

from amends.bench.sites.mail import filing, folders, settings, writing

ROUTES = [*folders.routes, *writing.routes, *filing.routes, *settings.routes]
