"""Pages that are written to a file."""

from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined


def is_made_by(command: str, path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return f'<meta name="generator" content="{command}">'.encode() in file.read(500)


def rendered(template: str, **parts: object) -> str:
    pages = Environment(
        loader=PackageLoader("amends.web"), autoescape=True, undefined=StrictUndefined
    )
    style = (files("amends.web") / "static/base.css").read_text()
    return pages.get_template(template).render(style=style, **parts)
