# spark=4.0.1 scala=2.13 java=21
# follows: Apache Spark, apache/spark/docs/configuration.md
spark-submit \
  --master 'local[6]' --name "Nightly ledger check" \
  --driver-memory 6g \
  --driver-java-options "-XX:+UseG1GC -Duser.timezone=UTC" \
  --conf spark.driver.maxResultSize=2g \
  --conf spark.local.dir=/mnt/ssd0/scratch,/mnt/ssd1/scratch \
  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer \
  --conf spark.extraListeners=com.example.ops.StageTimer \
  --conf spark.logConf=true \
  --conf spark.ledger.batch.size=500 \
  --class com.example.ledger.Check /opt/jobs/ledger.jar
