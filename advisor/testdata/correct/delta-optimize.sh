# spark=3.4.4 scala=2.12 java=11
# follows: Delta Lake, delta-io/delta/docs/source/optimizations-oss.md
spark-submit \
  --master yarn --deploy-mode cluster --packages io.delta:delta-core_2.12:2.4.0 \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  --conf spark.databricks.delta.optimize.repartition.enabled=true \
  --conf spark.databricks.delta.checkpoint.partSize=500000 \
  --class com.example.upkeep.Optimize /opt/jobs/upkeep.jar hdfs://nn.example.com:8020/tables/calls
