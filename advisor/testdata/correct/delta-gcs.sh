# spark=3.5.5 scala=2.12 java=17
# follows: Delta Lake, delta-io/delta/docs/src/content/docs/delta-storage.mdx
spark-submit \
  --master yarn --deploy-mode cluster --packages io.delta:delta-spark_2.12:3.3.2 \
  --jars /opt/lib/gcs-connector-hadoop3-2.2.26-shaded.jar \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  --conf spark.hadoop.google.cloud.auth.service.account.json.keyfile=/etc/gcp/weather.json \
  --class com.example.weather.Load /opt/jobs/weather.jar gs://example-lake/weather
