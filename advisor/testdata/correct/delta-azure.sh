# spark=4.1.1 scala=2.13 java=21
# follows: Delta Lake, delta-io/delta/docs/src/content/docs/delta-storage.mdx
spark-submit \
  --master spark://master.example.com:7077 --packages io.delta:delta-spark_4.1_2.13:4.1.0,org.apache.hadoop:hadoop-azure:3.4.2 \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  --conf spark.hadoop.fs.azure.account.auth.type.examplelake.dfs.core.windows.net=OAuth \
  --conf spark.hadoop.fs.azure.account.oauth.provider.type.examplelake.dfs.core.windows.net=org.apache.hadoop.fs.azurebfs.oauth2.ClientCredsTokenProvider \
  --conf spark.hadoop.fs.azure.account.oauth2.client.id.examplelake.dfs.core.windows.net=payroll-job \
  --conf spark.hadoop.fs.azure.account.oauth2.client.secret.examplelake.dfs.core.windows.net=placeholder \
  --conf spark.hadoop.fs.azure.account.oauth2.client.endpoint.examplelake.dfs.core.windows.net=https://login.example.com/tenant/oauth2/token \
  /opt/jobs/payroll.py abfss://tables@examplelake.dfs.core.windows.net/payroll
