package advisor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

// These find the setting that is to blame for a failure.

type blame = func(in Input, f *Finding, culprit string)

// blameHolder names the job's setting whose value holds the culprit, or whose key it is.
func blameHolder(in Input, f *Finding, culprit string) {
	if len(culprit) < 3 {
		return
	}
	culprit = strings.ReplaceAll(culprit, "$", "")
	for _, s := range slices.Concat(in.Job.Effective(), in.Job.Settings, in.Options) {
		if s.Key == culprit || s.Key != "spark.app.name" && strings.Contains(s.Value, culprit) {
			f.Key = cmp.Or(s.Key, s.Flag)
			return
		}
	}
}

// blameKey names the first of these settings that the job has, or else the first.
func blameKey(keys ...string) blame {
	return func(in Input, f *Finding, _ string) {
		f.Key = keys[max(slices.IndexFunc(keys, func(key string) bool { return in.has(key) || in.option(key).set() }), 0)]
	}
}

// blameSuffix names the job's setting whose key ends like one of these, or else the fallback.
func blameSuffix(fallback string, suffixes ...string) blame {
	return func(in Input, f *Finding, _ string) {
		f.Key = fallback
		for _, v := range slices.Backward(in.settings()) {
			if slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(v.Key, suffix) }) {
				f.Key = v.Key
			}
		}
	}
}

// blameRules takes what one of these rules says of the job, with its fix. If none has found anything, it falls back on another way.
func blameRules(otherwise blame, rules ...*Rule) blame {
	return func(in Input, f *Finding, culprit string) {
		otherwise(in, f, culprit)
		var found []Finding
		for _, rule := range rules {
			more, _ := rule.Run(in)
			found = append(found, slices.DeleteFunc(more, func(other Finding) bool { return other.Severity == Info && other.Fix == nil })...)
		}
		if len(found) > 0 {
			best := found[max(slices.IndexFunc(found, func(other Finding) bool { return other.Key == f.Key }), 0)]
			if f.Key, f.Fix, f.Message = best.Key, best.Fix, f.Message+". In this job, "+best.Message; best.Fix != nil {
				f.Key = best.Fix[0].Key
			}
		}
	}
}

// blameSize doubles a size that the job has, or that it leaves at its default.
func blameSize(key string, byDefault int64) blame {
	return func(in Input, f *Finding, _ string) {
		bytes, err := launch.ParseBytes(in.Job.Get(key), 1<<20)
		if f.Key = key; !in.has(key) && in.Job.App != "" {
			bytes, err = byDefault, nil
		}
		if err == nil && bytes > 0 {
			f.Fix = []Edit{{Op: Set, Key: key, Value: asSetting(2 * bytes)}}
		}
	}
}

func blameKryoBuffer(in Input, f *Finding, text string) {
	const key, most = "spark.kryoserializer.buffer.max", 2047 << 20
	switch bytes, _ := launch.ParseBytes(in.Job.Get(key), 1<<20); {
	case bytes >= most:
		f.Key = key
	case 2*bytes > most:
		f.Key, f.Fix = key, []Edit{{Op: Set, Key: key, Value: "2047m"}}
	default:
		blameSize(key, 64<<20)(in, f, text)
	}
}

func blameTaskHeap(in Input, f *Finding, _ string) {
	master := in.Job.Get("spark.master")
	if strings.Contains(f.Evidence, "executor driver") {
		master = "local"
	}
	blameSize(heapKey(master), 1<<30)(in, f, "")
}

func blameOverhead(in Input, f *Finding, _ string) {
	role := "spark.executor"
	if strings.Contains(f.Evidence, "termination reason") { // which spark-submit prints of the driver's pod
		role = "spark.driver"
	} else if strings.Contains(f.Evidence, "AM Container") {
		role = map[bool]string{true: "spark.yarn.am", false: "spark.driver"}[in.Job.App != "" && !in.Job.InCluster()]
	}
	heap, _ := launch.ParseBytes(cmp.Or(in.Job.Get(role+".memory"), "1g"), 1<<20)
	blameSize(role+".memoryOverhead", overheadOf("", heap))(in, f, "")
}

// overheadOf returns the bytes beside a heap: those of a setting, or Spark's default.
func overheadOf(setting string, heap int64) int64 {
	if bytes, err := launch.ParseBytes(setting, 1<<20); err == nil {
		return bytes
	}
	return max(heap/10, 384<<20)
}

func blameMetastore(in Input, f *Finding, _ string) {
	blameHolder(in, f, "thrift://")
	f.Key = cmp.Or(f.Key, "spark.hadoop.hive.metastore.uris")
}
