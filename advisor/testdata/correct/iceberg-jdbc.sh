# spark=3.5.5 scala=2.13 java=17
# follows: Apache Iceberg, apache/iceberg/docs/docs/jdbc.md
spark-submit \
  --master yarn --deploy-mode cluster --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.13:1.8.1,com.mysql:mysql-connector-j:8.4.0 \
  --conf spark.sql.catalog.plant=org.apache.iceberg.spark.SparkCatalog \
  --conf spark.sql.catalog.plant.type=jdbc \
  --conf spark.sql.catalog.plant.uri=jdbc:mysql://db.example.com:3306/iceberg \
  --conf spark.sql.catalog.plant.warehouse=hdfs://nn.example.com:8020/plant \
  --conf spark.sql.catalog.plant.jdbc.useSSL=true \
  --conf spark.sql.catalog.plant.jdbc.verifyServerCertificate=true \
  --conf spark.sql.catalog.plant.jdbc.user=plant_writer \
  --conf spark.sql.catalog.plant.jdbc.password=placeholder \
  --class com.example.plant.Readings /opt/jobs/plant.jar
