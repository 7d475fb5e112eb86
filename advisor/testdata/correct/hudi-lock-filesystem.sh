# spark=3.5.5 scala=2.12 java=11
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/concurrency_control.md
spark-submit \
  --master 'local[2]' --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:0.15.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  /opt/jobs/try_two_writers.py hdfs://nn.example.com:8020/dev/samples
