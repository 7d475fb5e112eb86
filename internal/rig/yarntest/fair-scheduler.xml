<allocations>
  <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
  <queue name="default"/>
  <queue name="small">
    <maxResources>2048 mb, 8 vcores</maxResources>
    <maxContainerAllocation>1024 mb, 4 vcores</maxContainerAllocation>
  </queue>
  <queue name="parent"><queue name="child"/></queue>
  <queue name="full"><maxRunningApps>0</maxRunningApps></queue>
</allocations>
