# spark=3.5.5 scala=2.12 java=11
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/clustering.md
spark-submit \
  --master yarn --deploy-mode cluster --executor-memory 8g \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --class org.apache.hudi.utilities.streamer.HoodieStreamer \
  /opt/hudi/hudi-utilities-bundle_2.12-0.15.0.jar \
  --props hdfs://nn.example.com:8020/conf/views-source.properties \
  --source-class org.apache.hudi.utilities.sources.AvroKafkaSource \
  --schemaprovider-class org.apache.hudi.utilities.schema.SchemaRegistryProvider \
  --source-ordering-field seen_at --table-type COPY_ON_WRITE --op INSERT --continuous \
  --target-base-path hdfs://nn.example.com:8020/tables/views --target-table views \
  --hoodie-conf hoodie.clustering.async.enabled=true \
  --hoodie-conf hoodie.clustering.async.max.commits=8
