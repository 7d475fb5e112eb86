package advisor

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/slipway/slipway/advisor/internal/keys"
	"github.com/slipway/slipway/launch"
)

// losses says what a query loses when one of these is false.
var losses = map[string]string{
	"spark.sql.adaptive.enabled":                          "adaptive execution is off: Spark neither merges small partitions, nor switches joins, nor splits skewed ones",
	"spark.sql.adaptive.coalescePartitions.enabled":       "coalescing is off, so each shuffle has all its partitions, however small",
	"spark.sql.adaptive.skewJoin.enabled":                 "skew handling is off, so one large partition holds up a whole join",
	"spark.sql.adaptive.localShuffleReader.enabled":       "a join that is switched to a broadcast still fetches its shuffle over the network",
	"spark.sql.optimizer.dynamicPartitionPruning.enabled": "dynamic partition pruning is off, so a join scans partitions that its other side rules out",
	"spark.sql.optimizer.nestedSchemaPruning.enabled":     "nested-column pruning is off, so a query of one field reads its whole struct",
	"spark.sql.parquet.filterPushdown":                    "filter pushdown is off, so no row group of Parquet is skipped",
	"spark.sql.orc.filterPushdown":                        "filter pushdown is off, so no stripe of ORC is skipped",
	"spark.sql.csv.filterPushdown.enabled":                "filter pushdown is off, so rows of CSV are converted before they are dropped",
	"spark.sql.json.filterPushdown.enabled":               "filter pushdown is off, so rows of JSON are converted before they are dropped",
	"spark.sql.avro.filterPushdown.enabled":               "filter pushdown is off, so rows of Avro are converted before they are dropped",
	"spark.sql.hive.metastorePartitionPruning":            "the driver fetches all of a table's partitions from the metastore",
}

var optimizationOff = Rule{
	ID:     "optimization-off",
	Doc:    "Adaptive execution, dynamic partition pruning, or filter or nested-column pushdown that is turned off.",
	Source: "Spark, docs/sql-performance-tuning.md and SQLConf",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			if loss := losses[v.Key]; loss != "" && v.is("false") {
				findings = append(findings, v.finding(Warning, loss+". Unless that works around a bug, turn it on"))
			}
		}
		if key := "spark.sql.adaptive.enabled"; !in.has(key) && before(in.Spark.Version, "3.2") && !before(in.Spark.Version, "3") {
			findings = append(findings, Finding{Severity: Info, Key: key, Evidence: "Spark " + in.Spark.Version, Message: "before Spark 3.2, " + losses[key], Fix: []Edit{{Op: Set, Key: key, Value: "true"}}})
		}
		return findings, nil
	},
}

var broadcastThreshold = Rule{
	ID:     "broadcast-threshold",
	Doc:    "A limit for broadcast joins that turns them off, or that is more than Spark or the driver can hold.",
	Source: "Spark, BroadcastExchangeExec and DynamicJoinSelection",
	Run: func(in Input) (findings []Finding, _ error) {
		const static, adaptive = "spark.sql.autoBroadcastJoinThreshold", "spark.sql.adaptive.autoBroadcastJoinThreshold"
		for _, v := range []value{in.setting(static), in.setting(adaptive)} {
			switch bytes, _ := launch.ParseBytes(v.Value, 1); {
			case v.is("-1") && (v.Key == adaptive || !in.has(adaptive)):
				findings = append(findings, v.finding(Info, "no join is switched to a broadcast, even once a side is known to be small. "+adaptive+"=10m allows just that"))
			case bytes > 8<<30:
				findings = append(findings, v.finding(Warning, "Spark fails a query whose broadcast table is larger than 8 GiB"))
			case bytes > in.driverHeap()/2:
				findings = append(findings, v.finding(Warning, "the driver builds each broadcast table, and this is more than half of its heap"))
			}
		}
		return findings, nil
	},
}

func (in Input) driverHeap() int64 {
	if bytes, err := launch.ParseBytes(in.Job.Get("spark.driver.memory"), 1<<20); err == nil {
		return bytes
	}
	if in.has("spark.driver.memory") || in.Spark.Home == "" && in.Job.Defaults == nil {
		return unknownHeap
	}
	return 1 << 30
}

// unknownHeap is so large that no rule finds it too small.
const unknownHeap = 1 << 60

var compression = Rule{
	ID:     "compression",
	Doc:    "Compression that is turned off, a codec that does not exist, or spark.rdd.compress in the place of another key.",
	Source: "Spark, CompressionCodec and docs/configuration.md",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			switch codec := strings.ToLower(v.text()); v.Key {
			case "spark.shuffle.compress", "spark.shuffle.spill.compress", "spark.broadcast.compress":
				if codec == "false" {
					findings = append(findings, v.finding(Warning, "this data goes to disk and over the network at its full size", v.to("true")))
				}
			case "spark.sql.parquet.compression.codec", "spark.sql.orc.compression.codec":
				if codec == "none" || codec == "uncompressed" {
					findings = append(findings, v.finding(Info, "the job's files will be larger than with snappy or zstd, and slower to read"))
				}
			case "spark.io.compression.codec", "spark.eventLog.compression.codec":
				if !slices.Contains([]string{"lz4", "lzf", "snappy", "zstd", "none"}, codec) && !strings.Contains(codec, ".") && !before(newestSpark, in.Spark.Version) {
					findings = append(findings, v.finding(Error, "Spark's codecs for this are lz4, lzf, snappy and zstd"))
				}
			case "spark.rdd.compress":
				if codec == "true" {
					findings = append(findings, v.finding(Info, "this compresses only RDDs that are persisted in serialized form. Shuffles and broadcasts are compressed already"))
				}
			}
		}
		return findings, nil
	},
}

var restatedDefault = Rule{
	ID:     "restated-default",
	Doc:    "Tuning that only repeats Spark's defaults.",
	Source: "Spark, ConfigEntry.defaultValue",
	Run: func(in Input) ([]Finding, error) {
		if before(in.Spark.Version, oldestSpark) || in.Spark.Version == "" {
			return nil, errors.New("the defaults of this version of Spark are not known")
		}
		var (
			first value
			all   []string
		)
		for _, v := range in.settings() {
			isTuning := strings.HasPrefix(v.Key, "spark.sql.") || strings.Contains(v.Key, "compress")
			overrides := slices.ContainsFunc(in.Job.Defaults, func(s launch.Setting) bool { return s.Key == v.Key })
			if key, _ := keys.Spark.Lookup(v.Key); isTuning && !overrides && key.Default != "" && v.is(key.Default) && key.Type != "removed" {
				first, all = cmp.Or(first, v), append(all, v.Key+"="+v.text())
			}
		}
		if all == nil {
			return nil, nil
		}
		f := first.finding(Info, "these are Spark's defaults already, and change nothing")
		f.Evidence = strings.Join(all, ", ")
		return []Finding{f}, nil
	},
}
