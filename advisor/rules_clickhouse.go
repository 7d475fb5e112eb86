package advisor

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/advisor/internal/keys"
)

var dnsOption = regexp.MustCompile(`-D((?:networkaddress\.cache|sun\.net\.inetaddr)\.(negative\.)?ttl)=(-?\d{1,9})`)

var dnsCache = Rule{
	ID:     "dns-cache",
	Doc:    "Settings for the JVM's DNS cache that do nothing, or that keep an old address longer than its default of 30 s.",
	Source: "JDK, InetAddressCachePolicy and conf/security/java.security",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			if !strings.HasSuffix(v.Key, "JavaOptions") {
				continue
			}
			for _, m := range dnsOption.FindAllStringSubmatch(v.Value, -1) {
				switch seconds := atoi(m[3]); {
				case m[2] != "":
					findings = append(findings, v.finding(Warning, "-D"+m[1]+" does nothing, since java.security sets the negative cache to 10 s", v.replacing(m[0], "")))
				case strings.HasPrefix(m[1], "networkaddress"):
					findings = append(findings, v.finding(Warning, "-Dnetworkaddress.cache.ttl does nothing: that is a security property. As an option it is -Dsun.net.inetaddr.ttl",
						v.replacing(m[0], "-Dsun.net.inetaddr.ttl="+m[3])))
				case seconds < 0 || seconds > 30:
					findings = append(findings, v.finding(Warning, staleness(seconds), v.replacing(m[0], "-Dsun.net.inetaddr.ttl=5")))
				}
			}
		}
		if v := in.option("networkaddress.cache.ttl"); v.set() {
			message := "the JVM reads this once, before the application's code runs, and that code never reaches the executors. Use -Dsun.net.inetaddr.ttl in their Java options"
			if seconds, _ := v.number(); seconds < 0 || seconds > 30 {
				message += ". And " + staleness(int(seconds))
			}
			findings = append(findings, v.finding(Warning, message, in.removal(v)...))
		}
		return findings, nil
	},
}

func staleness(seconds int) string {
	kept := fmt.Sprintf("%d s is longer than", seconds)
	switch {
	case seconds < 0:
		kept = "for ever is longer than"
	case seconds == 60:
		kept = "60 s doubles"
	}
	return kept + " the JVM's default DNS cache of 30 s, so after a failover the old address is used longer"
}

var roundRobinName = Rule{
	ID:     "round-robin-name",
	Doc:    "A JDBC URL with one DNS name, whose connections have no limit on their age.",
	Source: "JDK, InetAddress.getByName; clickhouse-java, ClientConfigProperties and ClickHouseClientOption",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, u := range in.clickHouseURLs() {
			if len(u.hosts) == 1 && isName(u.hosts[0]) && in.property(u, "connection_ttl") == "" && !in.option("maxLifetime").set() {
				findings = append(findings, u.finding(Info, "if this name has several addresses, each JVM uses the first that answers, and keeps its connections after the name has moved. "+
					"connection_ttl=60000 in the URL limits their age"))
			}
		}
		return findings, nil
	},
}

var multiHostURL = Rule{
	ID:     "multi-host-url",
	Doc:    "A JDBC URL with several hosts, which the driver does not take from 0.8 to 0.10, and before that does not fail over by default.",
	Source: "clickhouse-java, JdbcConfiguration.parseUrl and ClickHouseClientOption.FAILOVER",
	Run: func(in Input) (findings []Finding, _ error) {
		const failover = "failover=2&load_balancing_policy=firstAlive&health_check_interval=5000"
		version := in.versionOf("clickhouse-jdbc")
		for _, u := range in.clickHouseURLs() {
			switch generation := in.driverGeneration(u); {
			case len(u.hosts) < 2:
			case generation == 1 && atoi(in.property(u, "failover")) == 0:
				findings = append(findings, u.finding(Warning, "the driver does not try a second host unless the URL has "+failover))
			case generation == 2 && !before("0.10", version):
				severity := map[bool]Severity{true: Warning, false: Error}[before(version, "0.9.4")]
				findings = append(findings, u.finding(severity, fmt.Sprintf("the driver %s takes only one host. Name a balancer, or add clickhouse.jdbc.v1=true&%s", version, failover)))
			case generation != 1:
				findings = append(findings, u.finding(Info, "the driver's releases from 0.8 to 0.10 take only one host, unless the URL has clickhouse.jdbc.v1=true&"+failover))
			}
		}
		return findings, nil
	},
}

var (
	// misnamed gives the driver's own keys for those of other drivers.
	misnamed = map[string]string{"sockettimeout": "socket_timeout", "keepalive": "socket_keepalive", "connecttimeout": "connection_timeout", "tcpkeepalive": "socket_keepalive"}

	poolOption = regexp.MustCompile(`(?i)^(connectionTestQuery|testOn\w+|testWhileIdle|validationQuery|validationTimeout|maximumPoolSize|minimumIdle|maxLifetime|idleTimeout|keepaliveTime|max(Active|Idle|Total|Wait)|minIdle|initialSize)$`)

	// The driver passes these on to the server, or reads them by itself.
	openProperty = regexp.MustCompile(`^(clickhouse_setting_|http_header_|custom_|clickhouse\.jdbc\.|jdbc_|ignore_unknown_config_key$|user$|password$)`)
)

var jdbcOption = Rule{
	ID: "jdbc-option",
	Doc: "A JDBC option that neither Spark nor ClickHouse's driver has, such as a pool's. Spark keeps no pool, and hands what it does not know to the driver, " +
		"which from 0.9.7 on refuses it.",
	Source: "Spark, JDBCOptions and BasicConnectionProvider; the keys in the jar of clickhouse-jdbc 0.9.8, and its JdbcConfiguration",
	Run: func(in Input) (findings []Finding, _ error) {
		version := in.versionOf("clickhouse-jdbc")
		for _, u := range in.clickHouseURLs() {
			generation := in.driverGeneration(u)
			strict := generation == 2 && !before(version, "0.9.7") && !before("0.10", version) && !strings.EqualFold(in.property(u, "ignore_unknown_config_key"), "true")
			judge := func(v value, name string, own bool) {
				if keys.ClickHouseV2.Has(name) || keys.ClickHouseV1.Has(name) || openProperty.MatchString(name) {
					return
				}
				meant := misnamed[strings.ToLower(name)]
				if nearest, typo := keys.ClickHouseV2.Nearest(name); typo {
					meant = nearest
				}
				f := v.finding(Warning, fmt.Sprintf("neither Spark nor ClickHouse's driver has the option %s", name))
				switch {
				case meant != "" && own:
					f.Message, f.Fix = f.Message+". The driver's is "+meant, in.renaming(v, meant)
				case meant != "" && v.Key != "argument":
					f.Message, f.Fix = f.Message+". The driver's is "+meant, []Edit{v.replacing(name+"=", meant+"=")}
				case poolOption.MatchString(name):
					if f.Message += ". It is a pool's, and Spark keeps no pool: each task opens a connection of its own"; own {
						f.Fix = in.removal(v)
					}
				case !strict || version != "0.9.8": // it may be a setting for the server, or a key of another release
					f.Severity = Info
				}
				if strict && f.Severity == Warning {
					f.Severity, f.Message = Error, f.Message+". The driver "+version+" refuses to connect with it"
				}
				findings = append(findings, f)
			}
			for _, name := range slices.Sorted(maps.Keys(u.query)) {
				judge(u.value, name, false)
			}
			for _, s := range in.Options {
				// Beside jdbcUrl they are a pool's own.
				if u.inCode && strings.EqualFold(u.Key, "url") && !strings.Contains(s.Key, ".") && !keys.JDBC.Has(strings.ToLower(s.Key)) &&
					(!in.option("jdbcUrl").set() || !isHikari(s.Key)) && s.Key != "path" {
					judge(value{s, true}, s.Key, true)
				}
			}
		}
		return findings, nil
	},
}

func isHikari(key string) bool {
	return slices.Contains([]string{
		"jdbcUrl", "username", "driverClassName", "poolName", "autoCommit", "readOnly", "connectionTimeout", "connectionTestQuery", "connectionInitSql", "validationTimeout",
		"maximumPoolSize", "minimumIdle", "maxLifetime", "idleTimeout", "keepaliveTime", "leakDetectionThreshold", "initializationFailTimeout",
	}, key)
}

var hikariLifetimes = Rule{
	ID:     "hikari-lifetimes",
	Doc:    "HikariCP settings that it overrides or ignores, or that keep a connection to an old address for ever.",
	Source: "HikariCP, README.md and HikariConfig.validateNumerics",
	Run: func(in Input) (findings []Finding, _ error) {
		if !in.option("jdbcUrl").set() && in.option("url").set() { // they go to Spark, and not to a pool
			return nil, nil
		}
		get := func(key string, fallback int64) (value, int64) {
			v := in.option(key)
			if n, ok := v.number(); ok {
				return v, n
			}
			return value{}, fallback
		}
		warn := func(v value, when bool, message string, fix ...Edit) {
			if v.set() && when {
				findings = append(findings, v.finding(Warning, message, fix...))
			}
		}
		lifetime, life := get("maxLifetime", 1_800_000)
		idleTimeout, idle := get("idleTimeout", 600_000)
		keepalive, alive := get("keepaliveTime", 0)
		validation, validate := get("validationTimeout", 5000)
		_, size := get("maximumPoolSize", 10)
		_, least := get("minimumIdle", size)
		warn(lifetime, life == 0, "connections are never retired, so the pool stays on an address that DNS has left", lifetime.to("600000"))
		warn(lifetime, life > 0 && life < 30_000, "this is in milliseconds, and for less than 30,000 HikariCP takes 30 minutes", lifetime.to("30000"))
		warn(idleTimeout, idle > 0 && least >= size, "this does nothing unless minimumIdle is below maximumPoolSize")
		warn(idleTimeout, idle > 0 && least < size && idle < 10_000, "this is in milliseconds, and for less than 10,000 HikariCP takes 10 minutes", idleTimeout.to("10000"))
		warn(idleTimeout, least < size && life >= 30_000 && idle+1000 > life, "HikariCP turns this off, since it is not below maxLifetime")
		warn(keepalive, alive > 0 && (alive < 30_000 || life > 0 && alive >= life), "HikariCP turns this off unless it is at least 30,000 and below maxLifetime")
		if validation.set() && validate < 250 {
			findings = append(findings, validation.finding(Error, "HikariCP refuses less than 250 ms", validation.to("250")))
		}
		if test := in.option("connectionTestQuery"); test.set() {
			findings = append(findings, test.finding(Info, "HikariCP advises against this for a driver that has Connection.isValid, as ClickHouse's has"))
		}
		for _, key := range []string{"testOnBorrow", "testWhileIdle", "validationQuery"} {
			if v := in.option(key); v.set() && in.option("jdbcUrl").set() {
				findings = append(findings, v.finding(Error, "HikariCP refuses a setting that it does not have. It checks a connection before it lends it in any case", in.removal(v)...))
			}
		}
		return findings, nil
	},
}

// A local master retries no task, unless it is given a number of attempts as in local[2,4].
var singleAttempt = regexp.MustCompile(`^local(\[[^,]*\])?$`)

var duplicateRows = Rule{
	ID:     "duplicate-rows",
	Doc:    "Speculation or task retries in a job that has a JDBC URL for ClickHouse. An insert is not rolled back, so each attempt writes its rows.",
	Source: "Spark, JdbcUtils.savePartition; ClickHouse, Deduplicating inserts on retries",
	Run: func(in Input) ([]Finding, error) {
		urls := slices.DeleteFunc(in.clickHouseURLs(), in.isSource)
		if len(urls) == 0 || in.option("query").set() || in.option("partitionColumn").set() { // which only a read has
			return nil, nil
		}
		if speculation := in.setting("spark.speculation"); speculation.is("true") {
			return []Finding{speculation.finding(Warning, "if the job writes to ClickHouse, both copies of a slow task insert its rows", speculation.to("false"))}, nil
		}
		if failures := in.setting("spark.task.maxFailures"); !failures.is("1") && !singleAttempt.MatchString(in.Job.Get("spark.master")) {
			return []Finding{cmp.Or(failures, urls[0].value).finding(Info, "if the job writes to ClickHouse, a task that is retried inserts its first batches again. "+
				"They are dropped only if the table deduplicates and the batches are the same. Otherwise set spark.task.maxFailures=1, or write to a staging table")}, nil
		}
		return nil, nil
	},
}
