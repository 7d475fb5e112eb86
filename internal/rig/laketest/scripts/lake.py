"""What the scripts share: a small Spark, and the facts that table.go reads."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession


@dataclass
class File:
    Path: str
    Kind: str
    Format: str
    Bytes: int
    Records: int
    Partition: str = ""
    Values: dict[str, str | None] | None = None
    Spec: int = 0
    Nulls: list[bool] | None = None
    Pending: bool = False


@dataclass
class Table:
    Name: str
    Location: str
    Snapshot: str
    Snapshots: int
    Columns: list[str]
    PartitionFields: list[str]
    Files: list[File]
    Manifests: int = 0
    MetadataFile: str = ""
    IDs: list[int] | None = None
    Dir: str = field(init=False)

    def __post_init__(self) -> None:
        self.Dir = self.Location.removeprefix("file:")
        self.Files.sort(key=lambda f: (f.Path, f.Kind))

    def of_kind(self, kind: str) -> list[File]:
        return [f for f in self.Files if f.Kind == kind]


def start(conf: dict[str, str]) -> SparkSession:
    builder = SparkSession.builder
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
        # For so few rows, compiling a query takes longer than running it.
        "spark.sql.codegen.wholeStage": "false",
        **conf,
    }.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    # Only the end of the output is kept, and it should hold the failure.
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def jvm(spark: SparkSession) -> Any:
    return spark._jvm


def java_session(spark: SparkSession) -> Any:
    return spark._jsparkSession


def save(tables: Iterable[Table]) -> None:
    """Writes facts.json whole or not at all, since it marks the run as done."""
    partial = Path("facts.partial")
    partial.write_text(json.dumps({t.Name: asdict(t) for t in tables}, indent=1))
    partial.rename("facts.json")
