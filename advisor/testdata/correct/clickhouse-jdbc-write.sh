# spark=4.0.1 scala=2.13 java=17
# follows: ClickHouse, ClickHouse/clickhouse-docs/docs/integrations/data-ingestion/apache-spark/spark-jdbc.md
spark-submit \
  --master spark://master.example.com:7077 --jars /opt/lib/clickhouse-jdbc-0.9.6-all.jar \
  --class com.example.web.PushTotals /opt/jobs/web.jar
