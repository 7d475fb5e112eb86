# spark=3.5.5 scala=2.12 java=11
# follows: Apache Spark, apache/spark/docs/security.md
spark-submit \
  --master yarn --deploy-mode cluster \
  --principal etl/gateway.example.com@EXAMPLE.COM --keytab /etc/security/keytabs/etl.keytab \
  --conf spark.kerberos.access.hadoopFileSystems=hdfs://nn.example.com:8020,hdfs://archive.example.com:8020 \
  --conf spark.security.credentials.hbase.enabled=false \
  --conf spark.authenticate=true \
  --conf spark.network.crypto.enabled=true \
  --conf spark.network.crypto.saslFallback=false \
  --conf spark.io.encryption.enabled=true \
  --conf spark.io.encryption.keySizeBits=256 \
  --conf spark.modify.acls.groups=data-ops \
  --class com.example.claims.Archive /opt/jobs/claims.jar
