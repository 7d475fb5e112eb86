<clickhouse>
  <profiles>
    <default/>
  </profiles>
  <users>
    <default>
      <password/>
      <profile>default</profile>
    </default>
    <writer>
      <password>open-sesame</password>
      <profile>default</profile>
    </writer>
    <inserter>
      <password/>
      <profile>default</profile>
      <grants>
        <query>GRANT INSERT ON app.events</query>
      </grants>
    </inserter>
    <!-- The inserter, with the grants that the sink asks for. -->
    <granted>
      <password/>
      <profile>default</profile>
      <grants>
        <query>GRANT INSERT ON app.events</query>
        <query>GRANT SELECT ON system.merge_tree_settings</query>
        <query>GRANT SELECT ON system.parts</query>
      </grants>
    </granted>
  </users>
</clickhouse>
