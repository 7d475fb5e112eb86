# spark=3.5.5 scala=2.12 java=11
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-1.2.0/concurrency_control.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.2.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  --conf spark.hadoop.hive.metastore.uris=thrift://metastore.example.com:9083 \
  --class com.example.loans.Merge /opt/jobs/loans.jar hdfs://nn.example.com:8020/tables/loans
