# spark=3.5.5 scala=2.12 java=11
# follows: Apache Hudi, apache/hudi/website/versioned_docs/version-0.15.0/clustering.md
spark-submit \
  --master yarn --num-executors 10 \
  --class org.apache.hudi.utilities.HoodieClusteringJob \
  /opt/hudi/hudi-utilities-bundle_2.12-0.15.0.jar \
  --mode scheduleAndExecute --spark-memory 8g \
  --base-path hdfs://nn.example.com:8020/tables/payments --table-name payments \
  --props hudi-clustering-job.properties
