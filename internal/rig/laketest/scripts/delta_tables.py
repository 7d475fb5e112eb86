"""Writes the Delta tables. Each function returns the table of its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import delta_oracle
import lake
from lake import Table
from pyspark.sql.functions import col, from_json

spark = lake.start(
    {
        "spark.sql.extensions": delta_oracle.EXTENSION,
        # Delta runs many queries for each commit, and planning them is the cost.
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        **delta_oracle.CONF,
    }
)

CREATE = "CREATE TABLE $t (id bigint, p int) USING delta PARTITIONED BY (p)"


def location(name: str) -> str:
    return str(Path.cwd() / "ware house" / name)


def insert(start: int, end: int) -> str:
    return f"INSERT INTO $t SELECT id, id % 3 FROM range({start}, {end})"


def run(name: str, *statements: str) -> None:
    for statement in statements:
        spark.sql(statement.replace("$t", f"delta.`{location(name)}`"))


def write(name: str, *statements: str) -> Table:
    run(name, *statements)
    return delta_oracle.describe(spark, name, location(name))


def in_log(name: str, pattern: str) -> list[Path]:
    return sorted(Path(location(name), "_delta_log").glob(pattern))


def checkpoint(name: str) -> None:
    """Writes a checkpoint, and removes the versions before it as retention would.

    A reader then cannot get the right answer without the checkpoint.
    """
    log = delta_oracle.load(spark, location(name))
    log.checkpoint()
    for path in in_log(name, "0*"):
        if int(path.name[:20]) < log.unsafeVolatileSnapshot().version():
            path.unlink()
    delta_oracle.load(spark, location(name))


@contextmanager
def setting(key: str, value: str) -> Iterator[None]:
    spark.conf.set(f"spark.databricks.delta.{key}", value)
    yield
    spark.conf.unset(f"spark.databricks.delta.{key}")


def empty() -> Table:
    t = write("empty", CREATE)
    assert t.Snapshot == "0" and not t.Files
    return t


def json_only() -> Table:
    """Files that are removed in every way, and some that RESTORE adds again."""
    run(
        "json_only",
        CREATE,
        insert(0, 9),
        "INSERT OVERWRITE $t SELECT id, id % 3 FROM range(10, 19)",
        insert(20, 29),
        "DELETE FROM $t WHERE id = 12",
        "OPTIMIZE $t",
        "RESTORE TABLE $t TO VERSION AS OF 3",
    )
    for path in in_log("json_only", "*checkpoint*"):  # RESTORE always writes one
        path.unlink()
    delta_oracle.load(spark, location("json_only"))
    t = write("json_only", "DELETE FROM $t WHERE p = 2")
    assert t.Snapshot == "7" and len(t.Files) == 4
    assert not in_log("json_only", "*checkpoint*")
    return t


def around_checkpoint(name: str, create: str) -> Table:
    """Removes a file before the checkpoint, and one of its files after it."""
    run(name, create, insert(0, 9), insert(10, 19), "DELETE FROM $t WHERE id = 0")
    checkpoint(name)
    t = write(name, "DELETE FROM $t WHERE id = 1", insert(20, 22))
    assert (t.Snapshot, t.Snapshots, len(t.Files)) == ("5", 3, 8), t
    return t


def classic() -> Table:
    t = around_checkpoint("classic", CREATE)
    assert in_log("classic", "*3.checkpoint.parquet")
    return t


def multipart() -> Table:
    with setting("checkpoint.partSize", "3"):
        t = around_checkpoint("multipart", CREATE)
    assert len(in_log("multipart", "*3.checkpoint.0*.0*.parquet")) > 1
    return t


def v2(top_level: str) -> Table:
    name = f"v2_{top_level}"
    with (
        setting("checkpoint.partSize", "3"),
        setting("checkpointV2.topLevelFileFormat", top_level),
    ):
        t = around_checkpoint(
            name, f"{CREATE} TBLPROPERTIES ('delta.checkpointPolicy' = 'v2')"
        )
    assert in_log(name, f"*3.checkpoint.*-*.{top_level}")
    assert len(in_log(name, "_sidecars/*.parquet")) > 1
    return t


def vectors() -> Table:
    """Vectors replaced before the checkpoint (p=0), after it (p=1), and both (p=2)."""
    run(
        "vectors",
        f"{CREATE} TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
        "INSERT INTO $t SELECT id, id % 4 FROM range(40)",
        "DELETE FROM $t WHERE id IN (0, 2)",
        "DELETE FROM $t WHERE id IN (4, 6)",
    )
    checkpoint("vectors")
    t = write(
        "vectors",
        "DELETE FROM $t WHERE id IN (1, 10)",
        "DELETE FROM $t WHERE id IN (5, 9, 14)",
    )
    assert sorted(f.Records for f in t.of_kind("deletion-vector")) == [2, 3, 4]
    assert [f.Records for f in t.of_kind("data")] == [10] * 4
    return t


def mapped() -> Table:
    """Column mapping, so the log knows the renamed partition column by a UUID."""
    run(
        "mapped",
        f"{CREATE} TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        insert(0, 6),
    )
    checkpoint("mapped")
    t = write("mapped", "ALTER TABLE $t RENAME COLUMN p TO `the part`", insert(6, 8))
    assert t.PartitionFields == ["the part"]
    assert '"partitionValues":{"col-' in in_log("mapped", "*.json")[-1].read_text()
    return t


def odd_values() -> Table:
    """Each value is both in the checkpoint and in JSON. Empty becomes null."""
    odd = """INSERT INTO $t SELECT id, array(NULL, '', 'null', '10:00', '50%', 'a/b',
             'a+b', 'a b', 'żółć 日本')[int(id)], date'2024-02-29' FROM range(9)"""
    run(
        "odd_values",
        """CREATE TABLE $t (id bigint, at string, day date) USING delta
           PARTITIONED BY (at, day)""",
        odd,
    )
    checkpoint("odd_values")
    t = write("odd_values", odd, "DELETE FROM $t WHERE at = '50%'", odd)
    assert {None, "null", "50%", "a/b"} <= {f.Values["at"] for f in t.Files if f.Values}
    return t


def struct_stats() -> Table:
    """The checkpoint has stats_parsed and no stats, and _last_checkpoint is gone.

    The protocol allows that, but this Delta does not write stats_parsed. So the
    facts are taken first, and then Spark converts the checkpoint's column.
    """
    run("struct_stats", CREATE, insert(0, 10))
    checkpoint("struct_stats")
    t = write("struct_stats", insert(10, 11))
    (path,) = in_log("struct_stats", "*.checkpoint.parquet")
    bounds = "struct<id: bigint>"
    schema = f"numRecords bigint, minValues {bounds}, maxValues {bounds}"
    add = col("add").withField("stats_parsed", from_json("add.stats", schema))
    converted = spark.read.parquet(str(path)).withColumn("add", add.dropFields("stats"))
    converted.write.parquet("converted")
    (part,) = Path("converted").glob("part-*")
    part.replace(path)
    for stale in [f".{path.name}.crc", "_last_checkpoint", "0*.crc"]:
        for file in in_log("struct_stats", stale):
            file.unlink()
    assert [f.Path for f in write("struct_stats").Files] == [f.Path for f in t.Files]
    assert sum(f.Records for f in t.Files) == 11
    return t


def no_stats() -> Table:
    with setting("stats.collect", "false"):
        run("no_stats", CREATE, insert(0, 6))
        checkpoint("no_stats")
        t = write("no_stats", insert(6, 8))
    assert {f.Records for f in t.Files} == {-1}
    return t


def clone() -> Table:
    """A shallow clone of classic, with absolute paths both added and removed."""
    t = write(
        "clone",
        f"CREATE TABLE $t SHALLOW CLONE delta.`{location('classic')}`",
        "DELETE FROM $t WHERE id = 10",
    )
    assert sum(f.Path.startswith("file:") for f in t.Files) == len(t.Files) - 1 == 7
    return t


lake.save(
    [
        empty(),
        json_only(),
        classic(),
        multipart(),
        v2("json"),
        v2("parquet"),
        vectors(),
        mapped(),
        odd_values(),
        struct_stats(),
        no_stats(),
        clone(),
    ]
)
