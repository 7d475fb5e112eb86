"""Writes Iceberg tables, and what Spark itself says of each to expected.json."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
for statement in [
    "CREATE TABLE folder.db.empty (id bigint) USING iceberg",
    # Its partition folders are escaped, as in at=10%3A00.
    """CREATE TABLE folder.db.changed (id bigint, at string) USING iceberg
       PARTITIONED BY (at) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')""",
    "INSERT INTO folder.db.changed SELECT id, concat(id % 3, '0:00 %') FROM range(90)",
    "INSERT INTO folder.db.changed VALUES (100, NULL), (101, 'gone')",
    "DELETE FROM folder.db.changed WHERE at = 'gone'",
    "DELETE FROM folder.db.changed WHERE id % 10 = 7",
    "ALTER TABLE folder.db.changed ADD PARTITION FIELD bucket(2, id)",
    "ALTER TABLE folder.db.changed ADD COLUMN note string",
    "INSERT INTO folder.db.changed SELECT id, 'late', 'x' FROM range(200, 210)",
    """CREATE TABLE folder.db.old USING iceberg TBLPROPERTIES (
       'format-version' = '1', 'write.metadata.compression-codec' = 'gzip')
       AS SELECT id FROM range(5)""",
    "CREATE NAMESPACE metastore.db",
    "CREATE TABLE metastore.db.events USING iceberg AS SELECT id FROM range(1000)",
]:
    spark.sql(statement)

expected = {}
for table in [
    "folder.db.empty",
    "folder.db.changed",
    "folder.db.old",
    "metastore.db.events",
]:
    files = spark.table(f"{table}.files").collect()
    data = [f for f in files if f.content == 0]
    ids = [row.id for row in spark.table(table).collect()]
    refs = spark.table(f"{table}.refs").collect()
    expected[table] = {
        "snapshot": str(refs[0].snapshot_id) if refs else "",
        "files": len(data),
        "small_files": len(data),
        "bytes": sum(f.file_size_in_bytes for f in data),
        "records": sum(f.record_count for f in data),
        "delete_files": len(files) - len(data),
        "partitions": len({(f.spec_id, f.asDict().get("partition")) for f in data}),
        "ids": sorted(ids),
    }
with open("expected.json", "w", encoding="utf-8") as out:
    json.dump(expected, out)
