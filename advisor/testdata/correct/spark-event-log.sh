# spark=4.0.1 scala=2.13 java=17
# follows: Apache Spark, apache/spark/docs/monitoring.md
spark-submit \
  --master yarn --deploy-mode cluster --num-executors 6 --executor-memory 4g \
  --conf spark.eventLog.enabled=true \
  --conf spark.eventLog.dir=hdfs://nn.example.com:8020/history/events \
  --conf spark.acme.costCentre=4410 \
  --class com.example.audit.Daily hdfs://nn.example.com:8020/apps/audit.jar
