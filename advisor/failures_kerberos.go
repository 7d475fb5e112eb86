package advisor

// A metastore's client logs why its login failed, and throws only that it did.
var loginFailed = `GSS initiate failed|Could not connect to meta store|Failed to connect to Hive Metastore|Unable to instantiate org\.apache\.hadoop\.hive|` + secondhand.String()

var (
	blameKeytab    = blameKey("spark.kerberos.keytab", "spark.yarn.keytab")
	blamePrincipal = blameKey("spark.kerberos.principal", "spark.yarn.principal")
)

// The numbers are those of RFC 4120, 7.5.9.
var kerberosFailures = []failure{
	{
		id: "kerberos-unknown-service", cause: "the KDC does not know the server's principal. This is no expired ticket",
		remedy: "Name the server by its full DNS name, to which _HOST expands, and check the principal and its realm",
		shows:  `Server not found in Kerberos database`, behind: loginFailed,
		blame: blameSuffix("spark.hadoop.hive.metastore.kerberos.principal", "metastore.kerberos.principal", "namenode.kerberos.principal"),
	},
	{
		id: "kerberos-unknown-client", cause: "the KDC does not know the job's principal", remedy: "Check its spelling and its realm",
		shows: `Client (?:\S+ )?not found in Kerberos database`, behind: loginFailed, blame: blamePrincipal,
	},
	{
		id: "kerberos-clock-skew", cause: "this host's clock and the KDC's differ by more than 5 minutes", remedy: "Mend the time service",
		shows: `Clock skew too great`, behind: loginFailed,
	},
	{
		id: "kerberos-wrong-key", cause: "the keytab's key is not the one that the KDC has, as after a change of password", remedy: "Export the keytab again",
		shows: `Pre-?authentication (?:information was invalid|failed)|Checksum failed|Integrity check on decrypted field failed`, within: `(?i)krb|kerberos|GSS|login|kinit`, behind: loginFailed, blame: blameKeytab,
	},
	{
		id: "kerberos-account", cause: "the principal is locked, or it or its password has expired", remedy: "Have the KDC's administrator renew it",
		shows: `credentials have been revoked|Password has expired|Client's entry in database has expired`, behind: loginFailed, blame: blamePrincipal,
	},
	{
		id: "kerberos-encryption", cause: "the keytab, krb5.conf and the KDC have no type of encryption in common", remedy: "Export a keytab with AES keys, and permit those in krb5.conf",
		shows: `KDC has no support for encryption type|no supported (?:default )?etypes|Encryption type .{1,60} is not supported`, behind: loginFailed, blame: blameKeytab,
	},
	{
		id: "kerberos-keytab", cause: "the keytab is missing or unreadable, or has no key for the principal", remedy: "Compare the principal with what klist -kt prints",
		shows: `Unable to obtain password from user|Keytab contains no suitable keys|Keytab file: \S+ does not exist`, blame: blameKeytab,
	},
	{
		id: "kerberos-config", cause: "krb5.conf is missing, or names no realm or no KDC for it", remedy: "Point -Djava.security.krb5.conf at it, in the driver's and the executors' Java options",
		shows: `Can't get Kerberos realm|Cannot locate default realm|Cannot locate KDC|Cannot get kdc for realm`, blame: blameKey("spark.driver.extraJavaOptions"),
	},
	{
		id: "kerberos-kdc-down", cause: "no KDC could be reached", remedy: "Check the KDCs in krb5.conf, and port 88 for TCP and UDP",
		shows: `Connection refused|ICMP Port Unreachable|Receive timed out|[Cc]onnect timed out`, within: `at sun\.security\.krb5\.`,
	},
	{
		id: "kerberos-expired", cause: "the ticket, or a token that was made from it, has expired", remedy: "Give --principal and --keytab, so that Spark renews them",
		shows: `Ticket expired|InvalidToken.{0,400}(?:is expired|has expired|can't be found in cache)`, behind: loginFailed, blame: blameKeytab,
	},
	{
		id: "kerberos-no-ticket", cause: "the job has no valid ticket: nobody has run kinit, or its ticket has expired", remedy: "Run kinit, or give --principal and --keytab",
		shows: `Failed to find any Kerberos tgt|Client cannot authenticate via:\[TOKEN, KERBEROS\]`, behind: loginFailed, blame: blameKeytab,
	},
	{
		id: "kerberos-required", cause: "the server demands Kerberos, and the job's Hadoop configuration has it off", remedy: "Point HADOOP_CONF_DIR at the cluster's own files",
		shows: `SIMPLE authentication is not enabled`, behind: `UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY`,
		blame: blameKey("spark.hadoop.hadoop.security.authentication"),
	},
}
