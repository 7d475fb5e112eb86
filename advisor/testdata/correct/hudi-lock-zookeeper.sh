# spark=3.5.5 scala=2.13 java=17
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/concurrency_control.md
spark-submit \
  --master spark://master.example.com:7077 --packages org.apache.hudi:hudi-spark3.5-bundle_2.13:0.15.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  --class com.example.tickets.Backfill /opt/jobs/tickets.jar hdfs://nn.example.com:8020/tables/tickets
