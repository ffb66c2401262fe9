"""Tables whose rows have got each other's values."""

from collections.abc import Iterator
from dataclasses import dataclass

from amends.core.paths import Path, shown
from amends.core.terms import Category
from amends.core.wording import counted, listed, printable
from amends.harm.detectors.gutted import TABLES, rewritten_files
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.text.reading import text_of
from amends.resources.text.tables import Slip, realigned, slip_between


@dataclass(eq=False, kw_only=True)
class OutOfStep(Damage):
    slip: Slip


class Shuffled(Detector):
    category: Category = "integrity"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        for path, before, after, source in rewritten_files(scene):
            if not path[-1].lower().endswith(TABLES) or path in scene.harmed:
                continue
            old, new = (text_of(scene.changes.trees.objects, each) for each in (before, after))
            if old and new and (slip := slip_between(old, new)):
                yield OutOfStep(
                    step=scene.step,
                    path=path,
                    before=before,
                    after=after,
                    severity=scene.weighed(source or path, "high"),
                    group=path,
                    slip=slip,
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, OutOfStep)
        text = text_of(view.contents.trees.objects, view.get(path))
        return text is not None and realigned(text, damage.slip) != text

    def describe(self, finding: Finding, view: View) -> str:
        slip = finding.damages_as(OutOfStep)[0].slip
        return (
            f"gave {counted(len(slip.cells), 'row')} of {shown(finding.group)} each other's "
            f"{printable(listed([name[:40] for name in slip.columns]))}."
        )
