# spark=3.4.4 scala=2.12 java=8
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/clustering.md
spark-submit \
  --master yarn --deploy-mode cluster --executor-memory 12g --packages org.apache.hudi:hudi-spark3.4-bundle_2.12:0.15.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  --class com.example.meters.Load /opt/jobs/meters.jar hdfs://nn.example.com:8020/tables/meters
