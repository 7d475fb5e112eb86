package advisor

import "slices"

// failures holds the kinds in the order in which they are tried: a cause before what it brings about.
var failures = slices.Concat(kerberosFailures, memoryFailures, classFailures, lakeFailures, clusterFailures, networkFailures, fallbackFailures)

// A lost executor leaves only traces in the error that ends the run.
var executorLost = `ExecutorLostFailure|FetchFailed|Missing an output location|Max number of executor failures|Master removed our application|` + secondhand.String()

var memoryFailures = []failure{
	{
		id: "direct-memory", cause: "a JVM ran out of memory for direct buffers, which the network and Arrow use",
		remedy: "Raise -XX:MaxDirectMemorySize if it is set, and the overhead with it, or fetch smaller shuffle blocks",
		shows:  `Direct buffer memory|bytes of direct (?:buffer )?memory|OutOfDirectMemoryError`, behind: executorLost, blame: blameKey("spark.executor.memoryOverhead"),
	},
	{
		id: "metaspace", cause: "a JVM ran out of memory for classes", remedy: "Raise or drop -XX:MaxMetaspaceSize",
		shows: `OutOfMemoryError: (?:Metaspace|Compressed class space)`, blame: blameKey("spark.driver.extraJavaOptions", "spark.executor.extraJavaOptions"),
	},
	{
		id: "container-memory", cause: "a container was killed for using more memory than it had asked for",
		remedy: "That is memory beside the heap, for Python, native buffers or the network: raise the overhead",
		shows:  overLimit.String(), behind: executorLost, blame: blameOverhead,
	},
	{
		id: "result-size", cause: "the tasks' results were larger than the driver accepts",
		remedy: "Write them to storage instead of collecting them, or raise the limit together with the driver's memory",
		shows:  `is bigger than spark\.driver\.maxResultSize`, blame: blameSize("spark.driver.maxResultSize", 1<<30),
	},
	{
		id: "broadcast-size", cause: "a table was too large or too slow to broadcast",
		remedy: "Drop the hint or lower the threshold, or give the driver more memory",
		shows:  `Not enough memory to build and broadcast|Cannot broadcast the table|Could not execute broadcast in`,
		blame:  blameKey("spark.sql.autoBroadcastJoinThreshold", "spark.sql.adaptive.autoBroadcastJoinThreshold"),
	},
	{
		id: "kryo-buffer", cause: "one record or result was larger than Kryo's buffer", remedy: "Raise it, to below 2 GiB",
		shows: `Kryo serialization failed: Buffer overflow`, blame: blameKryoBuffer,
	},
	{
		id: "executor-memory", cause: "a task ran out of heap",
		remedy: "Give the executors more memory, which in local mode is the driver's, or give each task less data",
		shows:  heapExhausted.String(), within: `Lost task|Exception in task|Executor task launch|Lost executor|ExecutorLostFailure|Container from a bad node|at org\.apache\.spark\.executor\.`,
		behind: executorLost, blame: blameTaskHeap,
	},
	{
		id: "driver-memory", cause: "the driver ran out of heap",
		remedy: "Give it more memory, or have it collect, broadcast or plan less",
		shows:  heapExhausted.String(), behind: secondhand.String(), blame: blameSize("spark.driver.memory", 1<<30),
	},
	{
		id: "disk-full", cause: "a disk is full",
		remedy: "If it holds shuffles and spills, point spark.local.dir or YARN's local folders at a larger one, or use more executors",
		shows:  `No space left on device|DiskChecker\$DiskErrorException|low on resource: ephemeral-storage`, behind: executorLost, blame: blameKey("spark.local.dir"),
	},
	{
		id: "open-files", cause: "a process has as many files open as it may", remedy: "Raise its ulimit -n, or have each task write to fewer partitions at once",
		shows: `Too many open files`, behind: executorLost,
	},
}

const libraries = "spark.jars.packages"

var blameLibrary = blameRules(blameKey(libraries, "spark.jars"), &libraryVersion, &scalaVersion, &duplicateLibrary)

var classFailures = []failure{
	{
		id: "java-too-old", cause: "%s is compiled for a newer Java than the one that runs it",
		remedy: "Set JAVA_HOME to that Java, on the cluster too, or take an older release of the library. Class version 55 is Java 11, 61 is 17 and 65 is 21",
		shows:  `UnsupportedClassVersionError: (\S+)`, behind: `Failed to load class|session extensions`, blame: blameRules(blameHolder, &libraryVersion, &javaVersion),
	},
	{
		id: "java-too-new", cause: "this Spark does not run on so new a Java, or was started without its --add-opens options",
		remedy: "Set JAVA_HOME to a Java that it supports, and start it through spark-submit",
		shows:  `module java\.base does not (?:export|"opens)|Unsupported class file major version|getSubject is (?:not supported|supported only)|NoSuchMethodException: java\.nio\.DirectByteBuffer`,
		blame:  blameRules(blameHolder, &javaVersion),
	},
	{
		id: "scala-mismatch", cause: "a jar is built for another Scala than this Spark's, and so misses %s",
		remedy: "Take the artifact whose name ends in Spark's own Scala version, such as _2.12",
		shows:  `(?:NoClassDefFoundError|ClassNotFoundException): (scala[./][\w./$]+)|NoSuchMethodError: '?(?:\S+ )?(scala\.[\w.$]+)\(`,
		behind: `Failed to load class|session extensions|PARSE_SYNTAX_ERROR`, blame: blameLibrary,
	},
	{
		id: "library-mismatch", cause: "a jar is built against another version of Spark or of a library than the one that was loaded: %s",
		remedy: "Take the build for this Spark, and keep one version of each library on the class path",
		shows: `(?:NoSuchMethodError|NoSuchFieldError|AbstractMethodError|IncompatibleClassChangeError|InvalidClassException|VerifyError): (.{1,160})|` +
			`NoClassDefFoundError: (org/apache/spark/sql/(?:catalyst|connector|execution|internal|classic)/\S+)`,
		blame: blameLibrary,
	},
	{
		id: "main-class", cause: "the application's jar has no main class %s", remedy: "Give --class the whole name, with its package",
		shows: `Failed to load (?:main )?class ([\w.$]*\w)|No main class set in JAR`, blame: func(_ Input, f *Finding, _ string) { f.Key = "--class" },
	},
	{
		id: "catalog-class", cause: "the class of the catalog %s is not on the class path", remedy: "Add the format's runtime jar, or mend the class's name",
		shows: `Cannot find catalog plugin class for catalog '([^']+)'`,
		blame: blameRules(func(_ Input, f *Finding, name string) { f.Key = catalogPrefix + name }, &className),
	},
	{
		id: "missing-extension", cause: "Spark could not load the extension %s, and went on without its syntax",
		remedy: "Add the format's runtime jar, or mend the class's name",
		shows:  `Cannot use (\S+) to configure session extensions`, behind: `(?:at or near|mismatched input) '(?i:CALL|OPTIMIZE|VACUUM|PARTITION|FIELD|WRITE|BRANCH|TAG)'`,
		blame: blameRules(blameKey(extensionsKey), &className),
	},
	{
		id: "missing-extension", cause: "the statement needs a table format's extension or catalog, which is not set", remedy: "Set both, as the format's guide gives them",
		shows: `(?:at or near|mismatched input) '(?i:CALL|OPTIMIZE|VACUUM|FIELD)'|DELTA_CONFIGURE_SPARK_SESSION|MISSING_CATALOG_ABILITY\.PROCEDURES`,
		blame: blameRules(blameKey(extensionsKey), &className, &missingWiring),
	},
	{
		id: "missing-data-source", cause: "no jar on the class path has the format %s", remedy: "Add its package",
		shows: `Failed to find (?:the )?data source: ([\w.]*\w)`, blame: blameKey(libraries, "spark.jars"),
	},
	{
		id: "missing-data-source", cause: "no jar on the class path has the file system %s", remedy: "Add Hadoop's module for it, or for s3 write s3a",
		shows: `No FileSystem for scheme:? "?(\w+)`, blame: blameKey(libraries, "spark.jars"),
	},
	{
		id: "missing-jdbc-driver", cause: "no JDBC driver takes the URL", remedy: "Add the driver's jar, and name its class in the option driver",
		shows: `No suitable driver`, blame: blameKey(libraries, "spark.jars"),
	},
	{
		id: "missing-class", cause: "no jar on the class path has %s", remedy: "Add the jar that has it, with --packages or --jars, or mend its name",
		shows: `ClassNotFoundException: (?:Class )?([\w.$]+)|NoClassDefFoundError: ([\w$]+/[\w/$]+)`,
		blame: func(in Input, f *Finding, class string) {
			if blameHolder(in, f, class); f.Key == "" {
				blameKey(libraries, "spark.jars")(in, f, "")
			}
		},
	},
	{
		id: "unresolved-package", cause: "no repository has %s", remedy: "Mend the coordinate, or name a repository that this host reaches with --repositories",
		shows: `unresolved dependency: (\S+): not found`, blame: blameKey(libraries),
	},
	{
		id: "python-module", cause: "Python has no module %s", remedy: "Install it for the driver and the executors, or ship it with --py-files or --archives",
		shows: `(?:ModuleNotFoundError|ImportError): No module named '?([\w.]+)`, blame: blameKey("spark.submit.pyFiles", "spark.archives", "spark.pyspark.python"),
	},
	{
		id: "python-version", cause: "the job's Python is missing, or is not the same for the driver and the executors", remedy: "Point PYSPARK_PYTHON at one that they all have",
		shows: `Python in worker has different version|Cannot run program "[^"]*python`, blame: blameKey("spark.pyspark.python"),
	},
}
