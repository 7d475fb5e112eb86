package advisor

const hudiLockKey = lockPrefix + "provider"

const ofMetastore = `(?i)metastore|meta store|at org\.apache\.iceberg\.hive\.`

var lakeFailures = []failure{
	{
		id: "catalog-settings", cause: "an Iceberg catalog's settings are wrong", remedy: "Give it one of type and catalog-impl, and what that kind needs",
		shows: `both type and catalog-impl are set|Unknown catalog type|warehousePath must not be null|Cannot initialize Catalog implementation|Invalid uri for http client|Delegated SessionCatalog is missing`,
		blame: blameRules(blameSuffix("", ".catalog-impl", ".type"), &catalogTypeAndImpl, &incompleteCatalog, &className),
	},
	{
		id: "unknown-catalog", cause: "there is no catalog %s, so Spark took the name for a database", remedy: "Define it, or mend the table's name",
		shows: "requires a single-part namespace, but got `?\\[?([\\w-]+)|Catalog '([^']+)' plugin class not found|CATALOG_NOT_FOUND\\] The catalog `([^`]+)",
		blame: func(_ Input, f *Finding, name string) { f.Key = catalogPrefix + name },
	},
	{
		id: "missing-table", cause: "there is no table or database %s", remedy: "Check its name, and that the job uses the metastore or warehouse that has it",
		shows: `The (?:table or view|schema) (\S+) cannot be found|Table or view not found: ([\w.]+)|NoSuchTableException: (?:Table does not exist: )?(\S+)|Database '(\w+)' not found`,
		blame: blameSuffix("", ".warehouse", ".uri", "metastore.uris"),
	},
	{
		id: "missing-column", cause: "the query names a column %s that its tables do not have", remedy: "Compare it with the table's schema as it is now",
		shows: "UNRESOLVED_COLUMN.{0,120}? name (\\S+) cannot be resolved|cannot resolve '([^']+)' given input columns|Cannot find field '([^']+)' in struct",
	},
	{
		id: "bad-data", cause: "a value does not fit its type, which is an error in ANSI mode, the default from Spark 4 on", remedy: "Clean the data, or use try_cast and its kin to get nulls",
		shows: `\[(?:CAST_INVALID_INPUT|CAST_OVERFLOW|ARITHMETIC_OVERFLOW|DIVIDE_BY_ZERO)`,
	},
	{
		id: "metastore-local", cause: "the job knows no metastore, and another job holds the local one that it fell back on", remedy: "Give it the real metastore's URIs",
		shows: `Another instance of Derby may have already booted`, blame: blameMetastore,
	},
	{
		id: "metastore-version", cause: "the metastore is of a release that lacks the call %s of Spark's Hive client",
		remedy: "Hive 4 has dropped calls that clients of 2.3 make. Use a client of the server's release, or another kind of catalog",
		shows:  `Invalid method name: '(\w+)'`, blame: blameKey("spark.sql.hive.metastore.version"),
	},
	{
		id: "metastore-timeout", cause: "the metastore took the connection, and did not answer in time",
		remedy: "If it is only busy, allow it 60 s or more. Otherwise restart it, or list another",
		shows:  `SocketTimeoutException: Read timed out`, within: ofMetastore,
		blame: blameRules(blameSuffix("spark.hadoop.hive.metastore.client.socket.timeout", "hive.metastore.client.socket.timeout"), &metastoreTimeout),
	},
	{
		id: "metastore-down", cause: "no metastore could be reached", remedy: "Check that it runs at that host and port, and list all of them with commas between",
		shows: `ConnectException|SocketTimeoutException: [Cc]onnect timed out|NoRouteToHostException`, within: ofMetastore, blame: blameMetastore,
	},
	{
		id: "hudi-lock", cause: "Hudi could not get the table's lock",
		remedy: "Another writer holds it, or has died with it. Wait longer with " + lockPrefix + "wait_time_ms and .num_retries, or release a dead writer's lock",
		shows:  `HoodieLockException|Unable to acquire lock`, blame: blameKey(hudiLockKey),
	},
	{
		id: "hudi-pending-clustering", cause: "the write updates files that a pending clustering will replace",
		remedy: "Run that clustering or roll it back, and keep clustering away from partitions that are still written",
		shows:  `HoodieClusteringUpdateException|Not allowed to update the clustering file`, blame: blameKey("hoodie.clustering.updates.strategy"),
	},
	{
		id: "hudi-conflict", cause: "another Hudi writer has committed to the same files first",
		remedy: "Nothing was committed, so run it again. Give writers different partitions, or let this one retry",
		shows:  `HoodieWriteConflictException|Cannot resolve conflicts for overlapping writes`, blame: blameKey("hoodie.write.num.retries.on.conflict.failures"),
	},
	{
		id: "commit-conflict", cause: "another writer has committed to the same data first",
		remedy: "Nothing was committed, so run it again. Name the partition in the statement's condition, so that writers do not overlap",
		shows:  `ValidationException: (?:Found (?:new )?conflicting|Missing required files|Cannot commit)|CommitFailedException|\bConcurrent(?:Append|DeleteRead|DeleteDelete|Write|Transaction)Exception`,
	},
	{
		id: "clickhouse-option", cause: "ClickHouse's driver refuses the options %s", remedy: "Spark hands it every option that it does not know itself. Drop them",
		shows: `Unknown and unmapped config properties: (\[[^\]]*\])`, blame: blameRules(blameHolder, &jdbcOption),
	},
	{
		id: "clickhouse-parts", cause: "ClickHouse gets inserts faster than it merges them", remedy: "Write larger batches from fewer tasks, and to fewer partitions at once",
		shows: `TOO_MANY_PARTS`, blame: blameKey("batchsize"),
	},
}
