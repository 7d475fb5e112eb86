# spark=3.5.5 scala=2.12 java=17
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-1.2.0/hoodie_streaming_ingestion.md and concurrency_control.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.2.0,org.apache.hudi:hudi-utilities-slim-bundle_2.12:1.2.0 \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.kryo.registrator=org.apache.spark.HoodieSparkKryoRegistrar \
  --class org.apache.hudi.utilities.streamer.HoodieStreamer \
  /opt/hudi/hudi-utilities-slim-bundle_2.12-1.2.0.jar \
  --table-type MERGE_ON_READ --op UPSERT --continuous --min-sync-interval-seconds 120 \
  --source-class org.apache.hudi.utilities.sources.AvroKafkaSource --source-limit 2000000 \
  --schemaprovider-class org.apache.hudi.utilities.schema.SchemaRegistryProvider \
  --source-ordering-field changed_at --props hdfs://nn.example.com:8020/conf/devices-source.properties \
  --target-base-path hdfs://nn.example.com:8020/tables/devices --target-table devices \
  --hoodie-conf hoodie.datasource.write.recordkey.field=device_id \
  --hoodie-conf hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock.InProcessLockProvider
