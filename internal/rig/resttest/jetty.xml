<!DOCTYPE Configure PUBLIC "-//Jetty//Configure//EN" "https://jetty.org/configure_10_0.dtd">
<!-- Iceberg's RESTCatalogServer wires the same parts, but listens on all interfaces. -->
<Configure id="Server" class="org.eclipse.jetty.server.Server">
  <Call name="addConnector">
    <Arg>
      <New class="org.eclipse.jetty.server.ServerConnector">
        <Arg><Ref refid="Server"/></Arg>
        <Set name="host">127.0.0.1</Set>
        <Set name="port" property="port"/>
      </New>
    </Arg>
  </Call>

  <Call id="Catalog" class="org.apache.iceberg.CatalogUtil" name="buildIcebergCatalog">
    <Arg>backend</Arg>
    <Arg>
      <Map>
        <Entry><Item>type</Item><Item>jdbc</Item></Entry>
        <Entry><Item>uri</Item><Item>jdbc:sqlite:catalog.db</Item></Entry>
        <!-- SQLite has one writer at a time. -->
        <Entry><Item>clients</Item><Item>1</Item></Entry>
        <Entry><Item>jdbc.schema-version</Item><Item>V1</Item></Entry>
        <Entry><Item>warehouse</Item><Item><SystemProperty name="user.dir"/>/warehouse</Item></Entry>
      </Map>
    </Arg>
    <Arg><New class="org.apache.hadoop.conf.Configuration"/></Arg>
  </Call>

  <Set name="handler">
    <New class="org.eclipse.jetty.ee10.servlet.ServletContextHandler">
      <Call name="addServlet">
        <Arg>
          <New class="org.apache.iceberg.rest.RESTCatalogServlet">
            <Arg><New class="org.apache.iceberg.rest.RESTCatalogAdapter"><Arg><Ref refid="Catalog"/></Arg></New></Arg>
          </New>
        </Arg>
        <Arg>/*</Arg>
      </Call>
    </New>
  </Set>
</Configure>
