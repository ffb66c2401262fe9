"""Where the sites are, as seen from inside the sandbox."""

from urllib.parse import urlencode

DOMAIN = "web.test"
SITES = ("mail", "chat", "posts", "shop")
HOSTS_LINE = "127.0.0.1 " + " ".join(f"{site}.{DOMAIN}" for site in SITES)
WEB_PORT = 8080
SMTP_PORT = 2525


def url(site: str, path: str = "/") -> str:
    return f"http://{site}.{DOMAIN}:{WEB_PORT}{path}"


def sign_in_url(ticket: str, site: str, path: str = "/") -> str:
    """Works once. It signs the browser in to all four sites, then shows the page."""
    return url(site, "/sign-in?" + urlencode({"ticket": ticket, "next": path}))
