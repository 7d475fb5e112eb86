# spark=3.5.5 scala=2.12 java=17
# follows: Apache Spark, apache/spark/docs/sql-performance-tuning.md
spark-submit \
  --master yarn --deploy-mode cluster --num-executors 40 --executor-cores 5 --executor-memory 18g --driver-memory 8g \
  --conf spark.sql.shuffle.partitions=1200 \
  --conf spark.sql.files.maxPartitionBytes=268435456 \
  --conf spark.sql.files.openCostInBytes=8388608 \
  --conf spark.sql.files.maxPartitionNum=20000 \
  --conf spark.sql.autoBroadcastJoinThreshold=-1 \
  --conf spark.sql.broadcastTimeout=900 \
  --conf spark.sql.inMemoryColumnarStorage.batchSize=20000 \
  --conf spark.sql.sources.parallelPartitionDiscovery.threshold=64 \
  --class com.example.sales.Cube hdfs://nn.example.com:8020/apps/sales.jar
