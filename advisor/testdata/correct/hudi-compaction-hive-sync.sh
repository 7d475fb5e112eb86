# spark=3.3.4 scala=2.12 java=8
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/compaction.md and syncing_metastore.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.hudi:hudi-spark3.3-bundle_2.12:0.15.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  --class com.example.crm.Upsert /opt/jobs/crm.jar hdfs://nn.example.com:8020/tables/contacts
