# spark=3.5.5 scala=2.12 java=17
# follows: Apache Spark, apache/spark/docs/submitting-applications.md
spark-submit \
  --master spark://master.example.com:7077 --deploy-mode cluster --supervise \
  --class com.example.billing.Invoices \
  --executor-memory 12G --total-executor-cores 48 \
  --conf spark.acme.region=eu-north \
  hdfs://nn.example.com:8020/apps/billing-2.3.jar --month 2026-11
