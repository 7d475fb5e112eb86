# spark=3.5.5 scala=2.12 java=11
# follows: Apache Iceberg, apache/iceberg/docs/docs/spark-getting-started.md
spark-submit \
  --master 'local[*]' --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.9.2 \
  --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions \
  --conf spark.sql.catalog.sandbox=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.sandbox.type=hadoop \
  --conf spark.sql.catalog.sandbox.warehouse=/srv/sandbox/tables \
  /opt/jobs/seed_tables.py
