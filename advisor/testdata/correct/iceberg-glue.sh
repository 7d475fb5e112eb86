# spark=3.4.4 scala=2.12 java=8
# follows: Apache Iceberg, apache/iceberg/docs/docs/aws.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.iceberg:iceberg-spark-runtime-3.4_2.12:1.6.1,org.apache.iceberg:iceberg-aws-bundle:1.6.1 \
  --conf spark.sql.defaultCatalog=lake \
  --conf spark.sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.lake.catalog-impl=org.apache.iceberg.aws.glue.GlueCatalog \
  --conf spark.sql.catalog.lake.io-impl=org.apache.iceberg.aws.s3.S3FileIO \
  --conf spark.sql.catalog.lake.warehouse=s3://example-lake/tables \
  --conf spark.sql.catalog.lake.glue.id=111122223333 \
  --conf spark.sql.catalog.lake.glue.skip-archive=true \
  --class com.example.orders.Append /opt/jobs/orders.jar
