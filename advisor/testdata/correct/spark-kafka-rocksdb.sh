# spark=4.0.1 scala=2.13 java=17
# follows: Apache Spark, apache/spark/docs/streaming/apis-on-dataframes-and-datasets.md
spark-submit \
  --master yarn --deploy-mode cluster --num-executors 4 --executor-memory 6g \
  --packages org.apache.spark:spark-sql-kafka-0-10_2.13:4.0.1 \
  --conf spark.executor.memoryOverhead=3g \
  --conf spark.sql.streaming.stateStore.providerClass=org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider \
  --conf spark.sql.streaming.stateStore.rocksdb.changelogCheckpointing.enabled=true \
  --conf spark.sql.streaming.stateStore.rocksdb.boundedMemoryUsage=true \
  --conf spark.sql.streaming.stateStore.rocksdb.maxMemoryUsageMB=2000 \
  --conf spark.sql.streaming.stateStore.rocksdb.trackTotalNumberOfRows=false \
  --conf spark.sql.streaming.multipleWatermarkPolicy=min \
  --class com.example.clicks.Sessions /opt/jobs/clicks.jar kafka.example.com:9092 hdfs://nn.example.com:8020/checkpoints/sessions
