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

// The oldest and the newest lines of releases that the table of keys was made from.
const (
	oldestSpark, newestSpark = "3.5", "4.1"
	oldestHudi, newestHudi   = "0.15", "1.1"
	newestIceberg            = "1.11"
)

var droppedKey = Rule{
	ID:     "dropped-key",
	Doc:    `A property whose key does not begin with "spark.".`,
	Source: "Spark, SparkSubmitArguments.ignoreNonSparkProperties",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, s := range slices.Concat(in.Job.Defaults, in.Job.Settings) {
			if s.Key == "" || strings.HasPrefix(s.Key, "spark.") || !in.Job.Knows(s.Key) {
				continue
			}
			v, advice, meant := value{Setting: s}, "Set it in the application", ""
			family, _, _ := strings.Cut(s.Key, ".")
			switch nearest, typo := keys.Spark.Nearest(s.Key); {
			case typo:
				advice, meant = "The key is "+nearest, nearest
			case keys.Spark.Has("spark." + s.Key):
				advice, meant = "The key is spark."+s.Key, "spark."+s.Key
			case slices.Contains([]string{"hive", "fs", "dfs", "hadoop", "mapreduce", "parquet", "yarn"}, family):
				advice, meant = "Hadoop gets it as spark.hadoop."+s.Key, "spark.hadoop."+s.Key
			case family == "hoodie":
				advice = "Give it to Hudi as an option of the write, or as a property of the table"
			case nearest != "" || s.Key == "shuffle.partition":
				advice = "Perhaps " + cmp.Or(nearest, "spark.sql.shuffle.partitions") + " was meant"
			}
			f := v.finding(Warning, `spark-submit drops every key that does not begin with "spark.". `+advice)
			if meant != "" {
				f.Fix = in.renaming(v, meant)
			}
			findings = append(findings, f)
		}
		return findings, nil
	},
}

var lateSetting = Rule{
	ID:     "late-setting",
	Doc:    "A setting for the start of Spark among the options of a read or a write.",
	Source: "Spark, RuntimeConfig.requireNonStaticConf",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, s := range in.Options {
			if keys.Spark.Has(s.Key) && !strings.HasPrefix(s.Key, "spark.sql.") && !strings.Contains(s.Key, ".delta.") {
				v := value{s, true}
				findings = append(findings, v.finding(Warning, "by the time the application runs, Spark has read this. As an option it is ignored, and spark.conf.set throws. Give it to spark-submit",
					in.removal(v)...))
			}
		}
		return findings, nil
	},
}

// invented are keys that circulate, with what to do instead.
var invented = map[string]string{
	"cache.cache-keys-amount":                                    "The table cache has no limit to set",
	"hoodie.clustering.schedule.in.future":                       "Hudi has no trigger by time of day: start clustering from a scheduler",
	"hoodie.clustering.schedule.delay.hours":                     "Hudi has no trigger by time of day: start clustering from a scheduler",
	"hoodie.clustering.plan.strategy.max.partitions.per.cluster": "To cluster one partition at a time, name it in hoodie.clustering.plan.strategy.partition.selected",
	"spark.shuffle.partitions":                                   "The key is spark.sql.shuffle.partitions",
}

var (
	// Below these the names are the user's, or another library's.
	foreignSpark = regexp.MustCompile(`^spark\.(hadoop|hive|executorEnv|yarn\.appMasterEnv|sql\.catalog|metrics\.conf|hoodie|io\.delta|ssl|slipway|security\.credentials|kafka|` +
		`(driver|executor|task|worker|yarn\.\w+)\.resource|kubernetes\.(driverEnv|node\.selector|(driver|executor)\.(label|annotation|secrets|secretKeyRef|volumes|node\.selector|service\.\w+)))\.`)

	// Below these, keys are put together at run time, or come from Python or from optional modules.
	looseSpark = regexp.MustCompile(`^spark\.(app|databricks|delta|streaming|connect|history|python|yarn\.security|shuffle\.sasl|rpc|\w+\.(io|rpc)|network\.crypto|io\.encryption|scheduler\.listenerbus|` +
		`sql\.(streaming\.stateStore|hudi|iceberg|kafka|parquet\.fs|emr)|kubernetes\.authenticate)\.`)
	looseHudi = regexp.MustCompile(`^hoodie\.((delta)?streamer|aws|gcp|keygen|onetable|meta\.sync|datasource\.meta|write\.lock\.dynamodb|metrics|fs|hadoop|kafka|transformer)\.`)

	// A catalog takes any property, but these groups are complete.
	closedIceberg = regexp.MustCompile(`^(cache[.-]|io\.manifest\.)`)
	looseIceberg  = regexp.MustCompile(`^(hadoop|jdbc|header|table-default|table-override|view-default|view-override|nessie|authentication)\.`)
)

var unknownKey = Rule{
	ID: "unknown-key",
	Doc: "A key of Spark, Delta, an Iceberg catalog or Hudi that does not exist, with the nearest that does. Keys outside those projects' " +
		"own groups are left alone. For a release that the table of keys does not cover, it is a suggestion unless it is a plain typo.",
	Source: "The keys in the jars of Spark 3.5.5 and 4.1.2, Delta 3.3.2, Iceberg 1.11.0, and Hudi 0.15.0 and 1.1.1",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			if !foreignSpark.MatchString(v.Key) {
				group := strings.Join(strings.SplitAfterN(v.Key+"..", ".", 3)[:2], "")
				closed := keys.Spark.Below(group) >= 3 && !looseSpark.MatchString(v.Key)
				// A vendor's build has keys of its own, and sets them in its defaults.
				covered := !v.Shared && !before(in.Spark.Version, oldestSpark) && !before(newestSpark, in.Spark.Version)
				findings = append(findings, in.unknown(v, keys.Spark, "Apache Spark", v.Key, closed, covered)...)
			}
		}
		for _, c := range in.icebergCatalogs() {
			for _, name := range slices.Sorted(maps.Keys(c.properties)) {
				if !looseIceberg.MatchString(name) {
					findings = append(findings, in.unknown(c.properties[name], keys.Iceberg, "An Iceberg catalog", name, closedIceberg.MatchString(name), !before(newestIceberg, in.versionOf("iceberg")))...)
				}
			}
		}
		hudi, version := in.hudi(), in.versionOf("hudi")
		for _, name := range slices.Sorted(maps.Keys(hudi)) {
			closed := keys.Hudi.Below(strings.Join(strings.SplitAfterN(name+"..", ".", 3)[:2], "")) >= 3 && !looseHudi.MatchString(name)
			findings = append(findings, in.unknown(hudi[name], keys.Hudi, "Hudi", name, closed, !before(version, oldestHudi) && !before(newestHudi, version))...)
		}
		return findings, nil
	},
}

// unknown judges the name at the end of a key. closed says that its group has no other
// keys than the known ones, and covered that this is so for the job's release too.
func (in Input) unknown(v value, family keys.Family, owner, name string, closed, covered bool) []Finding {
	if family.Has(name) {
		return nil
	}
	message, prefix := owner+" has no such key, and ignores it", strings.TrimSuffix(v.Key, name)
	if advice := invented[name]; advice != "" {
		return []Finding{v.finding(Warning, message+". "+advice, in.removal(v)...)}
	}
	nearest, typo := family.Nearest(name)
	switch {
	case typo && (family != keys.Iceberg || len(name) > 4) || family == keys.Iceberg && name == "url":
		meant := prefix + cmp.Or(map[string]string{"url": "uri"}[name], nearest)
		f := v.finding(Warning, message+". It is a typo of "+meant, in.renaming(v, meant)...)
		if f.Fix != nil && f.Fix[0].Op == Remove {
			f.Message += ", which is set too"
		}
		return []Finding{f}
	case !closed || family.Open(name):
		return nil
	case nearest != "":
		message += ". The nearest is " + prefix + nearest
	}
	if !covered {
		return []Finding{v.finding(Info, "as far as the releases that are known here go: "+message)}
	}
	return []Finding{v.finding(Warning, message)}
}

var keyVersion = Rule{
	ID:     "key-version",
	Doc:    "A key of Spark or Hudi that is too new for the job's release, or is deprecated or removed in it.",
	Source: "Spark, ConfigEntry.version, SparkConf.deprecatedConfigs, SQLConf.deprecatedSQLConfigs and removedSQLConfigs; Hudi, ConfigProperty",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			if key, ok := keys.Spark.Lookup(v.Key); ok && strings.Contains(v.Key, ".delta.") {
				findings = append(findings, in.dated(v, key, "Delta", "")...)
			} else if ok {
				findings = append(findings, in.dated(v, key, "Spark", in.Spark.Version)...)
			}
		}
		hudi := in.hudi()
		for _, name := range slices.Sorted(maps.Keys(hudi)) {
			if key, ok := keys.Hudi.Lookup(name); ok {
				findings = append(findings, in.dated(hudi[name], key, "Hudi", in.versionOf("hudi"))...)
			}
		}
		if in.Spark.Version == "" {
			return findings, errNoSpark
		}
		return findings, nil
	},
}

func (in Input) dated(v value, key keys.Key, owner, version string) []Finding {
	since, oldest, newest := key.Since, oldestSpark, newestSpark
	if owner == "Hudi" {
		oldest, newest = oldestHudi, newestHudi
	}
	if before(key.First, since) { // it was backported
		since = key.First
	}
	switch gone := line(key.Last) == oldest && owner == "Spark" && key.Type != "" && key.Deprecated == ""; {
	case key.Type == "removed" && !before(version, key.Deprecated) && version != "" && !v.is(key.Default):
		return []Finding{v.finding(Error, fmt.Sprintf("Spark removed this in %s, and a session with another value than %s fails", key.Deprecated, key.Default), in.removal(v)...)}
	case key.Type == "removed" && !before(version, key.Deprecated):
		return []Finding{v.finding(Warning, "Spark removed this in "+key.Deprecated, in.removal(v)...)}
	case key.Type == "removed":
	case before(version, since):
		return []Finding{v.finding(Warning, fmt.Sprintf("this key came with %s %s, so %s ignores it", owner, since, version))}
	case gone && version != "" && !before(version, newest):
		return []Finding{v.finding(Warning, fmt.Sprintf("Spark %s no longer has this key", newest), in.removal(v)...)}
	case key.Deprecated != "" && key.Replacement != "" && !before(version, key.Deprecated):
		return []Finding{v.finding(Info, fmt.Sprintf("this is deprecated since %s %s. Its new name is %s", owner, key.Deprecated, key.Replacement), in.renaming(v, key.Replacement)...)}
	case key.Deprecated != "" && !before(version, key.Deprecated):
		return []Finding{v.finding(Info, fmt.Sprintf("this is deprecated since %s %s%s", owner, key.Deprecated, successors[v.Key]))}
	}
	return nil
}

var successors = map[string]string{
	"spark.sql.adaptive.coalescePartitions.minPartitionNum": ". Use spark.sql.adaptive.coalescePartitions.minPartitionSize",
	"spark.sql.adaptive.shuffle.targetPostShuffleInputSize": ". Use spark.sql.adaptive.advisoryPartitionSizeInBytes",
	"spark.yarn.executor.memoryOverhead":                    ". Use spark.executor.memoryOverhead",
	"spark.yarn.driver.memoryOverhead":                      ". Use spark.driver.memoryOverhead",
}
