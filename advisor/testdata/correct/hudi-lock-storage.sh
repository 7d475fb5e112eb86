# spark=4.0.1 scala=2.13 java=17
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-1.2.0/concurrency_control.md
spark-submit \
  --master spark://master.example.com:7077 --packages org.apache.hudi:hudi-spark4.0-bundle_2.13:1.2.0,org.apache.hudi:hudi-aws-bundle:1.2.0,org.apache.hadoop:hadoop-aws:3.4.1 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  /opt/jobs/returns.py s3a://example-lake/returns
