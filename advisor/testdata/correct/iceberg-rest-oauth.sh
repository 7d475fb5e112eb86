# spark=4.1.1 scala=2.13 java=21
# follows: Apache Iceberg, apache/iceberg/docs/docs/rest-catalog.md
spark-submit \
  --master spark://master.example.com:7077 --packages org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.11.0 \
  --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions \
  --conf spark.sql.catalog.hub=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.hub.type=rest \
  --conf spark.sql.catalog.hub.uri=https://catalog.example.com/iceberg \
  --conf spark.sql.catalog.hub.warehouse=research \
  --conf spark.sql.catalog.hub.rest.auth.type=oauth2 \
  --conf spark.sql.catalog.hub.oauth2-server-uri=https://login.example.com/oauth2/token \
  --conf spark.sql.catalog.hub.credential=trials-job:placeholder \
  --conf spark.sql.catalog.hub.rest.client.max-retries=8 \
  --conf 'spark.redaction.regex=(?i)secret|password|token|access[.]?key|credential' \
  /opt/jobs/trials.py
