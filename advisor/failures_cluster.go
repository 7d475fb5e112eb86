package advisor

var clusterFailures = []failure{
	{
		id: "container-too-large", cause: "a container with its overhead is larger than YARN allows", remedy: "Ask for less memory or fewer cores",
		shows: `Required (executor|AM) memory .{0,200}is above the max threshold|InvalidResourceRequestException`, behind: secondhand.String(),
		blame: blameRules(func(_ Input, f *Finding, role string) {
			f.Key = map[bool]string{true: "spark.driver.memory", false: "spark.executor.memory"}[role == "AM"]
		}, &queueFit),
	},
	{
		id: "queue-rejected", cause: "YARN's queue does not exist, is stopped or full, or is closed to this user", remedy: "Name a leaf queue that the user may submit to",
		shows: `to unknown queue|to non-leaf queue|cannot accept submission of application|is STOPPED\. Cannot accept|cannot submit applications to queue|does not have permission to submit`,
		blame: blameKey("spark.yarn.queue"),
	},
	{
		id: "hadoop-conf", cause: "spark-submit does not know where YARN is", remedy: "Export HADOOP_CONF_DIR",
		shows: `either HADOOP_CONF_DIR or YARN_CONF_DIR must be set|Retrying connect to server: 0\.0\.0\.0/0\.0\.0\.0:8032`, behind: secondhand.String(), hangs: true,
	},
	{
		id: "no-resources", cause: "the cluster has given the job no executor", remedy: "Ask for executors that fit a worker, or wait for the queue to have room",
		shows: `Initial job has not accepted any resources`, hangs: true, blame: blameKey("spark.executor.memory", "spark.executor.cores"),
	},
	{
		id: "bad-setting", cause: "Spark refuses a setting", remedy: "Give it a value of the right type and range",
		shows: `(spark\.[\w.]+\w) (?:should be|must be|is not allowed)|in the config "?(spark\.[\w.]+\w)|(?:Size|Time) must be specified as|must be at least \d+\. Please increase|` +
			`memory must be a positive number|Not allowed to specify max heap|Invalid maximum heap size|Too small maximum heap|Master must either be`,
		blame: blameRules(blameHolder, &badValue, &outOfRange, &impossibleResources),
	},
	{
		id: "killed", cause: "someone has killed the application", remedy: "The line says who",
		shows: `was killed by user|Application killed by user`, behind: secondhand.String(),
	},
	{
		id: "aws-credentials", cause: "the job has no credentials for AWS", remedy: "Give it a role, or name a provider that has some",
		shows: `No AWS Credentials provided|Unable to load (?:AWS )?credentials from any`, blame: blameKey("spark.hadoop.fs.s3a.aws.credentials.provider"),
	},
	{
		id: "hdfs-quota", cause: "a folder in HDFS is at its quota", remedy: "Delete or compact what it holds, or have the quota raised",
		shows: `[DN]SQuotaExceededException`,
	},
	{
		id: "permission-denied", cause: "the job's user may not read or write a path", remedy: "Grant it, or run as the user who has that right",
		shows: `AccessControlException: Permission denied|AccessDeniedException|\(Permission denied\)|Status Code: 403`,
	},
	{
		id: "missing-file", cause: "%s does not exist", remedy: "Check the path as the driver sees it. Without a scheme it is on Hadoop's default file system",
		shows: `Path does not exist: (?:file:)?(\S*[^\s.])|FileNotFoundException: (?:File (?:does not exist: )?|Jar |No such file or directory:? )?(?:file:)?(\S*/\S*[^\s.])|can't open file '([^']+)'`,
	},
}

var networkFailures = []failure{
	{
		id: "driver-died", cause: "the driver's JVM was killed or has crashed", remedy: "Most often the kernel has killed it for lack of memory, which dmesg shows. A crash leaves an hs_err file",
		shows: `Answer from Java side is empty|^# A fatal error has been detected|: line \d+: +\d+ Killed|^Killed$`, blame: blameKey("spark.driver.memory"),
	},
	{
		id: "unknown-host", cause: "DNS does not know %s", remedy: "Mend the name, or the search domains of the host that looked it up",
		shows: `UnknownHostException: (?:Invalid host name: .{0,200}destination host is: "|Unable to resolve host )?([\w.-]*\w)`, behind: loginFailed,
	},
	{
		id: "shuffle-fetch", cause: "an executor was lost with its shuffle files, again and again",
		remedy: "Its own log says why: most often memory, or a node that was taken away. An external shuffle service outlives it",
		shows:  `FetchFailedException|Missing an output location`, blame: blameKey("spark.shuffle.service.enabled"),
	},
	{
		id: "connection-refused", cause: "nothing listens at an address that the job connects to", remedy: "Check the host and the port, and that the server runs",
		shows:  `(?:to|Connect to (?:\w+://)?) ?([\w.-]+:\d+)(?: \[[^\]]*\])? (?:failed|refused).{0,80}[Cc]onnection refused|Connection refused(?:: (?:[\w.-]*/)?([\w.-]+:\d+))?`,
		within: `(?i)Connect\w*(?:Exception|Error)|refused\. Check`,
	},
	{
		id: "network-timeout", cause: "a server did not answer in time", remedy: "Check that it runs, and that no firewall drops the traffic",
		shows: `SocketTimeoutException|ConnectTimeoutException|Connection timed out|NoRouteToHostException`,
	},
}

var fallbackFailures = []failure{
	{
		id: "python-worker", cause: "a Python worker has died within a task", remedy: "Most often it ran out of memory, or a native library crashed. The executor's log says which",
		shows: `Python worker exited unexpectedly`, blame: blameKey("spark.executor.memoryOverhead", "spark.executor.pyspark.memory"),
	},
	{
		id: "executor-silent", cause: "an executor stopped sending heartbeats", remedy: "Most often it was stuck in garbage collection, and needs more memory. Otherwise its node was lost",
		shows: `Executor heartbeat timed out`, behind: executorLost, blame: blameKey("spark.executor.memory"),
	},
	{
		id: "executor-killed", cause: "executors were killed from outside, most often by the kernel for lack of memory",
		remedy: "Raise the overhead, unless the nodes were taken away",
		shows:  `(?i:exit(?:ed with| status:| code:?)(?: code| is)? 137\b)`, behind: executorLost, blame: blameOverhead,
	},
	{
		id: "executor-failures", cause: "too many executors have failed", remedy: "Their own logs say why",
		shows: `Max number of executor failures`, behind: secondhand.String(),
	},
}
