# spark=3.5.5 scala=2.12 java=17
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-1.2.0/concurrency_control.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.2.0,org.apache.hudi:hudi-aws-bundle:1.2.0,org.apache.hadoop:hadoop-aws:3.3.4 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  --conf spark.acme.region=eu-west-1 \
  /opt/jobs/carts.py s3a://example-lake/carts
