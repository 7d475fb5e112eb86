# spark=3.4.4 scala=2.12 java=8
# follows: Apache Spark, apache/spark/docs/running-on-yarn.md
export HADOOP_CONF_DIR=/etc/hadoop/conf
spark-submit \
  --master yarn --deploy-mode client --queue reporting \
  --num-executors 12 --executor-cores 4 --executor-memory 10g \
  --conf spark.yarn.am.memory=1g \
  --conf spark.yarn.am.cores=2 \
  --conf spark.yarn.archive=hdfs://nn.example.com:8020/spark/jars-3.4.4.zip \
  --conf spark.yarn.stagingDir=hdfs://nn.example.com:8020/staging \
  --conf spark.yarn.applicationType=SPARK-SQL \
  --conf spark.yarn.submit.file.replication=5 \
  --jars /opt/lib/geo.jar,/opt/lib/money.jar \
  --class com.example.reports.Weekly /opt/jobs/reports.jar 48
