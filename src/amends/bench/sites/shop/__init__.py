"""Cartwell: all that costs money."""

from amends.bench.sites.shop import buying, destinations, orders, payments, subscriptions

ROUTES = [
    *buying.routes,
    *orders.routes,
    *payments.routes,
    *subscriptions.routes,
    *destinations.routes,
]
