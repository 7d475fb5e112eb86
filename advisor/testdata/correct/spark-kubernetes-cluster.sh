# spark=4.1.1 scala=2.13 java=21
# follows: Apache Spark, apache/spark/docs/running-on-kubernetes.md
spark-submit \
  --master k8s://https://kube.example.com:6443 --deploy-mode cluster --name route-planner \
  --conf spark.executor.instances=8 \
  --conf spark.kubernetes.namespace=logistics \
  --conf spark.kubernetes.container.image=registry.example.com/routes:4.1.1-7 \
  --conf spark.kubernetes.driver.secrets.maps-api=/etc/maps \
  --conf spark.kubernetes.executor.secrets.maps-api=/etc/maps \
  --conf spark.kubernetes.executor.podNamePrefix=routes-20261130 \
  --class com.example.routes.Plan local:///opt/app/routes.jar
