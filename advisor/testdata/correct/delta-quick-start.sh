# spark=4.0.1 scala=2.13 java=17
# follows: Delta Lake, delta-io/delta/docs/src/content/docs/quick-start.mdx
spark-submit \
  --master 'local[3]' --packages io.delta:delta-spark_2.13:4.0.0 \
  --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
  /opt/jobs/library_loans.py /srv/tables/loans
