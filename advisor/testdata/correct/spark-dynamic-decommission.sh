# spark=3.5.5 scala=2.12 java=17
# follows: Apache Spark, apache/spark/docs/job-scheduling.md
spark-submit \
  --master k8s://https://kube.example.com:6443 --deploy-mode cluster --name query-pool \
  --conf spark.kubernetes.container.image=registry.example.com/query-pool:3.5.5 \
  --conf spark.executor.cores=4 \
  --conf spark.dynamicAllocation.enabled=true \
  --conf spark.dynamicAllocation.shuffleTracking.enabled=false \
  --conf spark.decommission.enabled=true \
  --conf spark.storage.decommission.enabled=true \
  --conf spark.storage.decommission.shuffleBlocks.enabled=true \
  --conf spark.dynamicAllocation.maxExecutors=60 \
  --conf spark.dynamicAllocation.schedulerBacklogTimeout=5s \
  --conf spark.dynamicAllocation.executorIdleTimeout=2min \
  --conf spark.dynamicAllocation.cachedExecutorIdleTimeout=1h \
  --conf spark.scheduler.mode=FAIR \
  --class com.example.query.Pool local:///opt/app/pool.jar
