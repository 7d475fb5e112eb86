# spark=3.5.5 scala=2.12 java=17
# follows: ClickHouse, ClickHouse/clickhouse-docs/docs/integrations/data-ingestion/apache-spark/spark-native-connector.md
spark-submit \
  --master yarn --deploy-mode cluster \
  --jars /opt/lib/clickhouse-spark-runtime-3.5_2.12-0.9.0.jar,/opt/lib/clickhouse-jdbc-0.9.4-all.jar \
  --conf spark.sql.catalog.olap=com.clickhouse.spark.ClickHouseCatalog \
  --conf spark.sql.catalog.olap.host=clickhouse.example.com \
  --conf spark.sql.catalog.olap.protocol=https \
  --conf spark.sql.catalog.olap.http_port=8443 \
  --conf spark.sql.catalog.olap.option.ssl=true \
  --conf spark.sql.catalog.olap.user=loader \
  --conf spark.sql.catalog.olap.password=placeholder \
  --conf spark.sql.catalog.olap.database=metrics \
  --conf spark.clickhouse.write.format=json \
  --class com.example.metrics.Publish /opt/jobs/metrics.jar
