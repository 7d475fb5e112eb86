# spark=3.5.5 scala=2.12 java=17
# follows: Apache Spark, apache/spark/python/docs/source/user_guide/python_packaging.rst
export PYSPARK_DRIVER_PYTHON=python3
export PYSPARK_PYTHON=./env/bin/python
spark-submit \
  --master=yarn --deploy-mode=client \
  --archives '/opt/envs/forecast.tar.gz#env' \
  --conf spark.submit.pyFiles=/opt/jobs/features.zip,/opt/jobs/holidays.py \
  /opt/jobs/forecast.py --horizon 28
