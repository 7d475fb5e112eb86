<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://{{.Nameservice}}</value></property>
  <property><name>hadoop.tmp.dir</name><value>{{html .Dir}}</value></property>
  <property><name>hadoop.security.group.mapping</name><value>org.apache.hadoop.security.NullGroupsMapping</value></property>
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.blocksize</name><value>{{.BlockSize}}</value></property>
  <property><name>dfs.namenode.fs-limits.min-block-size</name><value>{{.BlockSize}}</value></property>

  <!-- A shared folder stands in for journal nodes, and failover is manual. -->
  <property><name>dfs.nameservices</name><value>{{.Nameservice}}</value></property>
  <property><name>dfs.ha.namenodes.{{.Nameservice}}</name><value>nn0,nn1</value></property>
  <property><name>dfs.namenode.shared.edits.dir</name><value>file://${hadoop.tmp.dir}/edits</value></property>
  <property><name>dfs.ha.fencing.methods</name><value>shell(true)</value></property>
  <property><name>dfs.client.failover.proxy.provider.{{.Nameservice}}</name><value>org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider</value></property>
{{- range $i, $rpc := .RPC}}
  <property><name>dfs.namenode.rpc-address.{{$.Nameservice}}.nn{{$i}}</name><value>{{$rpc}}</value></property>
  <property><name>dfs.namenode.http-address.{{$.Nameservice}}.nn{{$i}}</name><value>{{index $.Web $i}}</value></property>
  <property><name>dfs.namenode.name.dir.{{$.Nameservice}}.nn{{$i}}</name><value>file://${hadoop.tmp.dir}/nn{{$i}}</value></property>
{{- end}}

  <property><name>dfs.datanode.hostname</name><value>localhost</value></property>
  <property><name>dfs.datanode.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.datanode.ipc.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.datanode.http.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.heartbeat.interval</name><value>1s</value></property>
{{if .Principal}}
  <property><name>hadoop.security.authentication</name><value>kerberos</value></property>
  <property><name>dfs.namenode.kerberos.principal</name><value>{{.Principal}}</value></property>
  <property><name>dfs.namenode.keytab.file</name><value>{{html .Keytab}}</value></property>
  <property><name>dfs.datanode.kerberos.principal</name><value>{{.Principal}}</value></property>
  <property><name>dfs.datanode.keytab.file</name><value>{{html .Keytab}}</value></property>
  <property><name>dfs.block.access.token.enable</name><value>true</value></property>
  <property><name>dfs.data.transfer.protection</name><value>privacy</value></property>
  <!-- Without AES the cipher is RC4, over which colinmarc/hdfs 2.4.0 cannot read. -->
  <property><name>dfs.encrypt.data.transfer.cipher.suites</name><value>AES/CTR/NoPadding</value></property>
  <!-- A secure datanode would otherwise insist on HTTPS for its web pages. -->
  <property><name>ignore.secure.ports.for.testing</name><value>true</value></property>
{{end}}
</configuration>
