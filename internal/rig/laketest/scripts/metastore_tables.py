"""Creates tables in a metastore. The arguments are its URI and the formats.

Each format gets a session of its own, as each wants to be spark_catalog.
"""

import sys
from pathlib import Path

import delta_oracle
import hudi_oracle
import iceberg_oracle
import lake
from lake import Table
from pyspark.sql import SparkSession

WAREHOUSE = Path.cwd() / "warehouse"


def start(conf: dict[str, str]) -> SparkSession:
    return lake.start(
        {
            "spark.sql.catalogImplementation": "hive",
            "spark.hadoop.hive.metastore.uris": sys.argv[1],
            "spark.sql.warehouse.dir": str(WAREHOUSE),
            **conf,
        }
    )


def create(spark: SparkSession, name: str, clauses: str) -> None:
    spark.sql(f"CREATE DATABASE IF NOT EXISTS db LOCATION '{WAREHOUSE}/db.db'")
    spark.sql(f"CREATE TABLE db.{name} (id bigint, p int) {clauses} PARTITIONED BY (p)")
    spark.sql(f"INSERT INTO db.{name} SELECT id, int(id % 2) FROM range(10)")


def plain() -> None:
    with start({}) as spark:
        create(spark, "plain", "USING parquet")
        spark.sql("CREATE VIEW db.plain_view AS SELECT * FROM db.plain")


def iceberg() -> Table:
    conf = {
        "spark.sql.extensions": iceberg_oracle.EXTENSION,
        "spark.sql.catalog.spark_catalog": "org.apache.iceberg.spark.SparkSessionCatalog",
        "spark.sql.catalog.spark_catalog.type": "hive",
        "spark.hadoop.iceberg.engine.hive.lock-enabled": "false",
    }
    with start(conf) as spark:
        create(spark, "iceberg", "USING iceberg")
        # Like a table, it has a metadata_location.
        spark.sql("CREATE VIEW db.iceberg_view AS SELECT * FROM db.iceberg")
        return iceberg_oracle.describe(spark, "spark_catalog.db.iceberg")


def delta() -> Table:
    conf = {"spark.sql.extensions": delta_oracle.EXTENSION, **delta_oracle.CONF}
    location = str(Path.cwd() / "else where" / "delta")
    with start(conf) as spark:
        create(spark, "delta", f"USING delta LOCATION '{location}'")
        return delta_oracle.describe(spark, "delta", location)


def hudi() -> Table:
    conf = {
        "spark.sql.extensions": hudi_oracle.EXTENSION,
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        **hudi_oracle.CONF,
    }
    with start(conf) as spark:
        create(spark, "hudi", "USING hudi TBLPROPERTIES (primaryKey = 'id')")
        return hudi_oracle.describe(spark, "hudi", f"{WAREHOUSE}/db.db/hudi")


plain()
FORMATS = {"iceberg": iceberg, "delta": delta, "hudi": hudi}
tables = [FORMATS[name]() for name in sys.argv[2:]]
assert all(sum(f.Records for f in t.Files) == 10 for t in tables), tables
lake.save(tables)
