# spark=3.5.5 scala=2.13 java=11
# follows: Apache Spark, apache/spark/docs/spark-standalone.md
spark-submit \
  --master spark://master.example.com:7077 \
  --conf spark.cores.max=24 \
  --conf spark.executor.memory=6g \
  --py-files /opt/jobs/survey_lib.zip \
  /opt/jobs/survey.py --wave 9
