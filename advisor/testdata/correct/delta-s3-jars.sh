# spark=3.5.5 scala=2.13 java=17
# follows: Delta Lake, delta-io/delta/docs/src/content/docs/delta-storage.mdx
spark-submit \
  --master spark://master.example.com:7077 --packages org.apache.hadoop:hadoop-aws:3.3.4 \
  --jars /opt/delta/delta-spark_2.13-3.3.2.jar,/opt/delta/delta-storage-3.3.2.jar \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  --conf spark.hadoop.fs.s3a.endpoint=https://objects.example.com \
  --conf spark.hadoop.fs.s3a.path.style.access=true \
  --conf spark.hadoop.delta.enableFastS3AListFrom=true \
  /opt/jobs/scans.py s3a://example-lake/scans
