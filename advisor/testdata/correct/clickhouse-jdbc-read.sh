# spark=3.5.5 scala=2.12 java=17
# follows: ClickHouse, ClickHouse/clickhouse-docs/docs/integrations/data-ingestion/apache-spark/spark-jdbc.md
spark-submit \
  --master yarn --deploy-mode cluster --jars /opt/lib/clickhouse-jdbc-0.9.6-all.jar \
  /opt/jobs/pull_visits.py
