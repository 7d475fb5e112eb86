package advisor

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/launch"
)

// choices are those of keys that upstream declares as plain text, and checks later.
var choices = map[string]string{
	"spark.submit.deployMode":                  "client,cluster",
	"spark.sql.sources.partitionOverwriteMode": "static,dynamic",
	"hoodie.datasource.write.table.type":       "COPY_ON_WRITE,MERGE_ON_READ",
	"hoodie.datasource.write.operation": "upsert,insert,bulk_insert,delete,insert_overwrite,insert_overwrite_table,delete_partition,bootstrap," +
		"upsert_prepped,insert_prepped,bulk_insert_prepped,delete_prepped",
}

var positive = []string{"spark.sql.shuffle.partitions", "spark.default.parallelism", "spark.executor.cores", "spark.task.cpus"}

var isolationLevels = []string{"NONE", "READ_UNCOMMITTED", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE"}

var knownMaster = regexp.MustCompile(`^(yarn|spark|mesos|k8s|local)`)

var outOfRange = Rule{
	ID:     "out-of-range",
	Doc:    "A value of the right type that Spark or Hudi refuses, for the keys that are set most often.",
	Source: "Spark, SparkSubmit.prepareSubmitEnvironment, ConfigBuilder.checkValue, KryoSerializer and JDBCOptions; Hudi, HoodieTableType and WriteOperationType",
	Run: func(in Input) (findings []Finding, _ error) {
		hudi := in.hudi()
		for _, name := range slices.Sorted(maps.Keys(choices)) {
			v := cmp.Or(in.setting(name), hudi[name])
			if f, bad := judge(v, "enum:"+choices[name]); bad && v.set() {
				findings = append(findings, f)
			}
		}
		fail := func(v value, when bool, message string) {
			if v.set() && when {
				findings = append(findings, v.finding(Error, message))
			}
		}
		for _, key := range positive {
			n, ok := in.setting(key).number()
			fail(in.setting(key), ok && n < 1, "this must be at least 1")
		}
		n, ok := in.setting("spark.executor.instances").number()
		fail(in.setting("spark.executor.instances"), ok && n < 1 && !in.mayBe("spark.dynamicAllocation.enabled", "true"), "without dynamic allocation, this must be at least 1")
		for _, key := range []string{"spark.memory.fraction", "spark.memory.storageFraction"} {
			share, _ := strconv.ParseFloat(in.setting(key).text(), 64)
			fail(in.setting(key), share < 0 || share > 1, "this is a share, between 0 and 1")
		}
		buffer := in.setting("spark.kryoserializer.buffer.max")
		bytes, _ := launch.ParseBytes(buffer.Value, 1<<20)
		fail(buffer, bytes >= 2<<30, "Kryo's buffer must be smaller than 2 GiB")
		batch := in.option("batchsize")
		n, _ = batch.number()
		fail(batch, n < 1, "this must be a whole number above zero")
		if level := in.option("isolationLevel"); level.set() && !slices.Contains(isolationLevels, level.Value) {
			f := level.finding(Error, "this must be one of "+strings.Join(isolationLevels, ", "))
			if upper := strings.ToUpper(level.text()); slices.Contains(isolationLevels, upper) {
				f.Fix = []Edit{level.to(upper)}
			}
			findings = append(findings, f)
		}
		master := in.setting("spark.master")
		fail(master, !knownMaster.MatchString(master.Value) && !master.Shared && !strings.Contains(master.Value, "://"),
			"a master is yarn or local, or begins with spark:// or k8s://")
		return findings, nil
	},
}
