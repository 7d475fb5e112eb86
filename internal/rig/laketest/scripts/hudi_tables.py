"""Writes the Hudi tables, each named for its function and its table version.

Version 6 has the first layout of the timeline, and 8 and 9 have the second.
"""

from pathlib import Path

import hudi_oracle
import lake
from lake import File, Table

spark = lake.start({"spark.sql.extensions": hudi_oracle.EXTENSION, **hudi_oracle.CONF})

WRITE = "hoodie.datasource.write"
MERGE_ON_READ = {f"{WRITE}.table.type": "MERGE_ON_READ"}
HIVE_STYLE = {f"{WRITE}.hive_style_partitioning": "true"}
# Before version 9, Hudi refuses two partition fields with a key of one field.
TWO_LEVELS = {f"{WRITE}.partitionpath.field": "q,p", f"{WRITE}.recordkey.field": "id,q"}


class Writer:
    """Writes one table, with no table service but those that it is asked for."""

    def __init__(self, kind: str, version: int, options: dict[str, str]) -> None:
        self.name, self.version = f"{kind}_v{version}", version
        self.dir = Path.cwd() / "warehouse" / self.name
        self.timeline = self.dir / (".hoodie" if version == 6 else ".hoodie/timeline")
        self.services = {
            "hoodie.write.table.version": str(version),
            "hoodie.write.auto.upgrade": "false",
            "hoodie.clean.automatic": "false",
            "hoodie.compact.inline": "false",
            "hoodie.compact.inline.max.delta.commits": "1",
        }
        self.options = {
            "hoodie.table.name": self.name,
            f"{WRITE}.recordkey.field": "id",
            f"{WRITE}.precombine.field": "n",
            f"{WRITE}.partitionpath.field": "p",
            # New rows then start a file group instead of filling one.
            "hoodie.parquet.small.file.limit": "0",
            **{k: v for k, v in hudi_oracle.CONF.items() if k.startswith("hoodie.")},
            **self.services,
            **options,
        }
        self.writes = 0

    def write(self, operation: str, *ids: int) -> None:
        """Writes rows whose last digit chooses p: a, b, c or null."""
        self.writes += 1
        rows = spark.sql(
            f"""SELECT bigint(id) AS id, {self.writes} AS n, 'x' AS q,
                array('a', 'b', 'c', NULL)[id % 10] AS p
                FROM (SELECT explode(array({", ".join(map(str, ids))})) AS id)"""
        )
        writer = rows.write.format("hudi").mode("append").options(**self.options)
        writer.option(f"{WRITE}.operation", operation).save(str(self.dir))

    def call(self, procedure: str, op: str, more: str = "") -> None:
        options = ",".join(f"{k}={v}" for k, v in self.services.items())
        spark.sql(
            f"""CALL {procedure}(path => '{self.dir}', op => '{op}',
                options => '{options}' {more})"""
        ).collect()

    def cluster(self, op: str, partition: str) -> None:
        self.call("run_clustering", op, f", selected_partitions => '{partition}'")

    def compact(self, op: str) -> None:
        self.call("run_compaction", op)

    def leave_inflight(self, index: int = -1) -> None:
        """Makes a write look as if its writer died just before the end."""
        sorted(self.timeline.glob("2*commit"))[index].unlink()

    def on_disk(self, pattern: str) -> list[Path]:
        found = self.dir.rglob(pattern)
        return [p for p in found if ".hoodie" not in p.parts and p.suffix != ".crc"]

    def describe(self) -> Table:
        config = hudi_oracle.load(spark, str(self.dir)).getTableConfig()
        assert config.getTableVersion().versionCode() == self.version, self.name
        return hudi_oracle.describe(spark, self.name, str(self.dir))


def instant(file: File) -> str:
    return Path(file.Path).name.split("_")[2 if file.Kind == "data" else 1][:17]


def empty() -> Table:
    location = str(Path.cwd() / "warehouse" / "empty")
    spark.sql(
        f"""CREATE TABLE empty (id bigint, p string) USING hudi PARTITIONED BY (p)
            TBLPROPERTIES (primaryKey = 'id') LOCATION '{location}'"""
    )
    t = hudi_oracle.describe(spark, "empty", location)
    assert not t.Snapshot and not t.Files
    return t


def replaced(version: int, partition: str, options: dict[str, str]) -> Table:
    """Copy-on-write with every kind of dead file still on disk.

    Partition a is clustered, b is overwritten, c awaits clustering, and null has
    an old slice. An inflight commit has written a new slice and a new group.
    """
    w = Writer("replaced", version, options)
    w.write("insert", 0, 1, 2, 3, 13)
    w.write("upsert", 20, 21, 22, 3)
    w.cluster("scheduleandexecute", partition.format("a"))
    w.write("insert_overwrite", 31, 41, 51)
    w.cluster("schedule", partition.format("c"))
    w.write("upsert", 0, 61)
    w.leave_inflight()
    t = w.describe()
    assert [f.Partition for f in t.Files if f.Pending] == [partition.format("c")] * 2
    assert (len(t.Files), len(w.on_disk("*.parquet"))) == (5, 12), t
    assert any("__HIVE_DEFAULT_PARTITION__" in f.Partition for f in t.Files)
    rows = spark.read.format("hudi").load(t.Location).count()
    assert sum(f.Records for f in t.Files) == rows == 9
    return t


def compacted(version: int, options: dict[str, str]) -> Table:
    """Merge-on-read with logs after a completed and after a pending compaction.

    Partition a has logs on both sides of the pending one, b only before it, and c
    is not in its plan. An inflight commit has written a log in c and a base file.
    """
    w = Writer("compacted", version, MERGE_ON_READ | options)
    w.write("insert", 0, 1, 2, 10)
    w.write("upsert", 0, 1, 2)
    w.compact("run")
    w.write("upsert", 0, 1)
    w.compact("schedule")
    w.write("upsert", 0, 2)
    w.write("upsert", 2, 3)
    w.leave_inflight()
    t = w.describe()
    (done,) = w.timeline.glob("*.commit")
    assert [instant(f) for f in t.of_kind("data")] == [done.name[:17]] * 3, t
    logs = [(f.Partition[-1], f.Pending) for f in t.of_kind("log")]
    # Version 6 names a log for its base file, so only its blocks tell it is inflight.
    in_c = [("c", False)] * (2 if version == 6 else 1)
    assert logs == [("a", True), ("a", True), ("b", True), *in_c], t
    return t


def archived(version: int) -> Table:
    """Merge-on-read whose base files and logs, live and dead, outlast their commits."""
    keep = {
        "hoodie.keep.min.commits": "2",
        "hoodie.keep.max.commits": "3",
        "hoodie.clean.commits.retained": "1",
        "hoodie.commits.archival.batch": "1",
    }
    w = Writer("archived", version, MERGE_ON_READ | keep)
    w.write("insert", 0, 1, 2)
    w.write("upsert", 0)
    w.compact("run")
    w.write("upsert", 0, 1)
    w.write("upsert", 1)
    w.write("insert", 12)
    t = w.describe()
    first = min(p.name[:17] for p in w.timeline.glob("2*commit"))
    assert t.Snapshots == 2 and len(t.of_kind("log")) == 3, t
    assert {f.Kind for f in t.Files if instant(f) < first} == {"data", "log"}, t
    assert len(w.on_disk(".*.log.*")) == 4
    return t


def overtaken(version: int) -> Table:
    """Merge-on-read with an inflight commit that is older than a completed one.

    It has written a log in partition a, and the only file in b.
    """
    w = Writer("overtaken", version, MERGE_ON_READ)
    w.write("insert", 0)
    w.write("upsert", 0, 1)
    w.write("insert", 2)
    w.leave_inflight(1)
    t = w.describe()
    assert [f.Partition for f in t.of_kind("data")] == ["a", "c"], t
    assert len(t.of_kind("log")) == (1 if version == 6 else 0), t
    assert len(w.on_disk("*.parquet")) == 3
    return t


def log_only(version: int) -> Table:
    """File groups without a base file, of which one awaits its first compaction."""
    w = Writer("log_only", version, MERGE_ON_READ | {"hoodie.index.type": "INMEMORY"})
    key = version * 10  # all tables in a JVM share that index
    w.write("upsert", key)
    w.compact("schedule")
    w.write("upsert", key, key + 1)
    t = w.describe()
    assert [(f.Kind, f.Pending) for f in t.Files] == [
        ("log", True),
        ("log", True),
        ("log", False),
    ], t
    return t


def cleaned(version: int, metadata_table: bool) -> Table:
    """Unpartitioned copy-on-write, whose last instant is a clean."""
    options = {
        f"{WRITE}.partitionpath.field": "",
        "hoodie.clean.automatic": "true",
        "hoodie.clean.policy": "KEEP_LATEST_FILE_VERSIONS",
        "hoodie.clean.fileversions.retained": "1",
        "hoodie.metadata.enable": str(metadata_table).lower(),
    }
    w = Writer("cleaned", version, options)
    w.write("insert", 0, 1)
    w.write("upsert", 0, 2)
    t = w.describe()
    assert list(w.timeline.glob("*.clean")) and not t.PartitionFields
    assert len(t.Files) == len(w.on_disk("*.parquet")) == 2, t
    assert (w.dir / ".hoodie/metadata").exists() == metadata_table
    return t


lake.save(
    [
        empty(),
        replaced(6, "x/{}", TWO_LEVELS),
        replaced(9, "q=x/p={}", TWO_LEVELS | HIVE_STYLE),
        compacted(6, HIVE_STYLE),
        compacted(8, {}),
        archived(6),
        archived(9),
        overtaken(6),
        overtaken(9),
        log_only(6),
        log_only(9),
        cleaned(6, metadata_table=False),
        cleaned(8, metadata_table=True),
    ]
)
