# spark=4.0.1 scala=2.13 java=17
# follows: Apache Iceberg, apache/iceberg/docs/docs/spark-configuration.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:1.10.0 \
  --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions \
  --conf spark.sql.catalog.spark_catalog=org.apache.iceberg.spark.SparkSessionCatalog \
  --conf spark.sql.catalog.spark_catalog.type=hive \
  --conf spark.sql.catalog.finance=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.finance.type=hive \
  --conf spark.sql.catalog.finance.uri=thrift://metastore.example.com:9083 \
  --conf spark.sql.catalog.finance.cache.expiration-interval-ms=10000 \
  --conf spark.sql.catalog.finance.table-default.write.wap.enabled=true \
  --conf spark.sql.iceberg.compression-codec=zstd \
  --conf spark.sql.iceberg.planning.preserve-data-grouping=true \
  --conf spark.wap.branch=audit \
  --class com.example.finance.Close /opt/jobs/finance.jar
