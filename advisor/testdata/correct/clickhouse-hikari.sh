# spark=3.5.5 scala=2.12 java=17
# follows: ClickHouse, ClickHouse/clickhouse-docs/docs/integrations/language-clients/java/jdbc/jdbc.mdx
spark-submit \
  --master yarn --deploy-mode cluster --num-executors 4 --executor-cores 4 \
  --jars /opt/lib/clickhouse-jdbc-0.9.6-all.jar \
  --class com.example.alerts.Enrich /opt/jobs/alerts.jar
