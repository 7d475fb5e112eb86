"""Asks Delta's own snapshot about a table."""

import json
from typing import Any

from lake import File, Table, java_session, jvm
from pyspark.sql import SparkSession

EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
CONF = {
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
}


def load(spark: SparkSession, location: str) -> Any:
    """Returns a DeltaLog that is read from storage, not remembered from writing."""
    logs = jvm(spark).org.apache.spark.sql.delta.DeltaLog
    logs.clearCache()
    return logs.forTable(java_session(spark), location)


def describe(spark: SparkSession, name: str, location: str) -> Table:
    log = load(spark, location)
    snapshot = log.unsafeVolatileSnapshot()
    metadata = snapshot.metadata()
    to_java = jvm(spark).scala.collection.JavaConverters
    fields = json.loads(metadata.schemaString())["fields"]
    logical = {
        f["metadata"].get("delta.columnMapping.physicalName", f["name"]): f["name"]
        for f in fields
    }
    files = []
    for add in snapshot.allFiles().collectAsList():
        physical = to_java.mapAsJavaMap(add.partitionValues())
        values = {logical[key]: physical[key] for key in physical}
        known = add.numPhysicalRecords()
        records = known.get() if known.isDefined() else -1
        files.append(
            File(add.path(), "data", "parquet", add.size(), records, Values=values)
        )
        if vector := add.deletionVector():
            size, records = vector.sizeInBytes(), vector.cardinality()
            files.append(
                File(add.path(), "deletion-vector", "", size, records, Values=values)
            )
    return Table(
        Name=name,
        Location=location,
        Snapshot=str(snapshot.version()),
        Snapshots=len(spark.sql(f"DESCRIBE HISTORY delta.`{location}`").collect()),
        Columns=[f["name"] for f in fields],
        PartitionFields=list(to_java.seqAsJavaList(metadata.partitionColumns())),
        Files=files,
    )
