"""The cache that lets a scan skip files whose inode, size and times have not changed."""

from collections.abc import Container

from amends.core.errors import DamagedStoreError
from amends.core.paths import Path
from amends.core.snapshots import ObjectId
from amends.store.database import Database, decode, encode


class Stamps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, folder: Path) -> tuple[ObjectId | None, dict[bytes, int]]:
        """The folder's tree when it was last scanned, and its files' stamps then."""
        sql = "SELECT tree, stamps FROM stamps WHERE folder = ?"
        for tree, stamps in self._database.rows(sql, [b"\0".join(folder)]):
            try:
                return tree, decode(stamps, dict[bytes, int])
            except DamagedStoreError:
                break
        return None, {}

    def put(self, folder: Path, tree: ObjectId, stamps: dict[bytes, int]) -> None:
        values = [b"\0".join(folder), tree, encode(stamps)]
        self._database.write("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)", values)

    def forget(self, folder: Path) -> None:
        self._database.write("DELETE FROM stamps WHERE folder = ?", [b"\0".join(folder)])

    def keep_only(self, trees: Container[ObjectId]) -> None:
        rows = self._database.rows("SELECT rowid, tree FROM stamps")
        for count, row in enumerate((row for row, tree in rows if tree not in trees), 1):
            self._database.write("DELETE FROM stamps WHERE rowid = ?", [row])
            if count % 64 == 0:  # small transactions fit on a full disk
                self._database.commit()
        self._database.commit()
