# spark=3.5.5 scala=2.12 java=17
# follows: Apache Spark, apache/spark/docs/cloud-integration.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.spark:spark-hadoop-cloud_2.12:3.5.5 \
  --conf spark.hadoop.fs.s3a.committer.name=directory \
  --conf spark.sql.sources.commitProtocolClass=org.apache.spark.internal.io.cloud.PathOutputCommitProtocol \
  --conf spark.sql.parquet.output.committer.class=org.apache.spark.internal.io.cloud.BindingParquetOutputCommitter \
  --conf spark.hadoop.parquet.enable.summary-metadata=false \
  --conf spark.sql.parquet.mergeSchema=false \
  --conf spark.sql.parquet.filterPushdown=true \
  --conf spark.sql.hive.metastorePartitionPruning=true \
  --class com.example.export.Catalogue /opt/jobs/export.jar s3a://example-exports/catalogue
