# spark=3.5.1 scala=2.12 java=11
# follows: Delta Lake, delta-io/delta/docs/src/content/docs/delta-storage.mdx
spark-submit \
  --master yarn --deploy-mode cluster --packages io.delta:delta-spark_2.12:3.2.0,io.delta:delta-storage-s3-dynamodb:3.2.0,org.apache.hadoop:hadoop-aws:3.3.4 \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  --conf spark.delta.logStore.s3a.impl=io.delta.storage.S3DynamoDBLogStore \
  --conf spark.io.delta.storage.S3DynamoDBLogStore.ddb.tableName=lake_commits \
  --conf spark.io.delta.storage.S3DynamoDBLogStore.ddb.region=eu-central-1 \
  --conf spark.io.delta.storage.S3DynamoDBLogStore.provisionedThroughput.wcu=20 \
  --class com.example.bids.Append /opt/jobs/bids.jar s3a://example-lake/bids
