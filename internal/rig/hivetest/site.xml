<configuration>
  <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:metastore;create=true</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>datanucleus.connectionPoolingType</name><value>None</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
  <property><name>hive.metastore.warehouse.dir</name><value>${user.dir}/warehouse</value></property>
  <property><name>metastore.thrift.bind.host</name><value>127.0.0.1</value></property>
  <!-- Statistics would add parameters to a table. -->
  <property><name>hive.stats.autogather</name><value>false</value></property>

  <!-- The defaults name classes that a standalone metastore lacks. -->
  <property><name>metastore.expression.proxy</name><value>org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy</value></property>
  <property><name>metastore.task.threads.always</name><value>org.apache.hadoop.hive.metastore.events.EventCleanerTask</value></property>
  <!-- The default election needs the lock tables. -->
  <property><name>metastore.housekeeping.leader.election</name><value>host</value></property>
{{if .Principal}}
  <property><name>hadoop.security.authentication</name><value>kerberos</value></property>
  <property><name>hadoop.rpc.protection</name><value>{{.Protection}}</value></property>
  <property><name>hive.metastore.sasl.enabled</name><value>true</value></property>
  <property><name>hive.metastore.kerberos.principal</name><value>{{.Principal}}</value></property>
  <property><name>hive.metastore.kerberos.keytab.file</name><value>{{html .Keytab}}</value></property>
{{end}}
</configuration>
