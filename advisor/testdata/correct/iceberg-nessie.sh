# spark=3.5.5 scala=2.12 java=17
# follows: Apache Iceberg, apache/iceberg/docs/docs/nessie.md
spark-submit \
  --master spark://master.example.com:7077 --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.8.1,org.projectnessie.nessie-integrations:nessie-spark-extensions-3.5_2.12:0.103.3 \
  --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,org.projectnessie.spark.extensions.NessieSparkSessionExtensions \
  --conf spark.sql.catalog.versioned=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.versioned.type=nessie \
  --conf spark.sql.catalog.versioned.uri=https://nessie.example.com/api/v2 \
  --conf spark.sql.catalog.versioned.ref=reprice \
  --conf spark.sql.catalog.versioned.warehouse=hdfs://nn.example.com:8020/versioned \
  /opt/jobs/reprice.py
