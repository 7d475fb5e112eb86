# spark=3.5.5 scala=2.12 java=8
# follows: Apache Spark, apache/spark/docs/sql-data-sources-hive-tables.md
spark-submit \
  --master yarn \
  --conf spark.sql.warehouse.dir=hdfs://nn.example.com:8020/warehouse \
  --conf spark.sql.hive.metastore.version=3.1.2 \
  --conf 'spark.sql.hive.metastore.jars=/opt/hive-3.1.2/lib/*:/opt/hadoop/client/*' \
  --conf spark.sql.hive.metastore.sharedPrefixes=org.postgresql,com.example.logging \
  --class com.example.stock.Snapshot /opt/jobs/stock.jar
