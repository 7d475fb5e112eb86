# spark=4.1.1 scala=2.13 java=17
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-1.2.0/quick-start-guide.md
spark-submit \
  --master 'local[4]' --packages org.apache.hudi:hudi-spark4.1-bundle_2.13:1.2.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
  /opt/jobs/parcels.py /srv/tables/parcels
