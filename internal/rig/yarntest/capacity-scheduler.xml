<configuration>
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>1</value></property>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,small,parent,full,stopped</value></property>

  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>45</value></property>
  <property><name>yarn.scheduler.capacity.root.default.user-limit-factor</name><value>10</value></property>

  <property><name>yarn.scheduler.capacity.root.small.capacity</name><value>25</value></property>
  <property><name>yarn.scheduler.capacity.root.small.maximum-capacity</name><value>25</value></property>
  <property><name>yarn.scheduler.capacity.root.small.maximum-allocation-mb</name><value>1024</value></property>

  <property><name>yarn.scheduler.capacity.root.parent.capacity</name><value>20</value></property>
  <property><name>yarn.scheduler.capacity.root.parent.queues</name><value>child</value></property>
  <property><name>yarn.scheduler.capacity.root.parent.child.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.parent.child.user-limit-factor</name><value>10</value></property>

  <property><name>yarn.scheduler.capacity.root.full.capacity</name><value>5</value></property>
  <property><name>yarn.scheduler.capacity.root.full.maximum-applications</name><value>0</value></property>

  <property><name>yarn.scheduler.capacity.root.stopped.capacity</name><value>5</value></property>
  <property><name>yarn.scheduler.capacity.root.stopped.state</name><value>STOPPED</value></property>
</configuration>
