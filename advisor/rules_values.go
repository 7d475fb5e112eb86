package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/advisor/internal/keys"
	"github.com/slipway/slipway/launch"
)

var badValue = Rule{
	ID:     "bad-value",
	Doc:    "A value of the wrong type or unit, such as 1.5g, 4Gi, 30sec or yes.",
	Source: "Spark, ConfigBuilder and JavaUtils; Hudi, HoodieConfig",
	Run: func(in Input) (findings []Finding, _ error) {
		settings := in.settings()
		// spark-submit checks this flag even on a master that ignores it.
		for _, s := range slices.Backward(in.Job.Settings) {
			if s.Flag == "--executor-memory" && in.Job.Knows(s.Value) {
				settings = append(slices.DeleteFunc(settings, func(v value) bool { return v.Key == s.Key }), value{Setting: s})
				break
			}
		}
		for _, v := range settings {
			key, _ := keys.Spark.Lookup(v.Key)
			// A later Spark may take more, and Spark reads ${...} from other settings.
			if f, bad := judge(v, key.Type); bad && !strings.Contains(v.Value, "${") {
				if before(in.Spark.Version, key.Since) || before(newestSpark, in.Spark.Version) && f.Fix == nil {
					f.Severity = Info
				}
				findings = append(findings, f)
			}
		}
		hudi := in.hudi()
		for _, name := range slices.Sorted(maps.Keys(hudi)) {
			key, _ := keys.Hudi.Lookup(name)
			if f, bad := judge(hudi[name], key.Type); bad {
				if key.Type == "bool" {
					f.Severity, f.Message = Warning, "Hudi takes anything but true for false, or fails on it"
				}
				findings = append(findings, f)
			}
		}
		return findings, nil
	},
}

var (
	nearSize = regexp.MustCompile(`(?i)^(\d{1,9}(?:\.\d{1,9})?) *([kmgt])(?:i?b?)$`)
	nearTime = regexp.MustCompile(`(?i)^(\d{1,9}(?:\.\d{1,9})?) *(ms|millis\w*|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$`)
	hugeTime = regexp.MustCompile(`^\d{7,19}[a-z]{0,3}$`) // which Spark takes, and a time.Duration may not hold
	nearBool = map[string]string{"yes": "true", "on": "true", "1": "true", "enabled": "true", "no": "false", "off": "false", "0": "false", "disabled": "false"}
)

// judge says whether a value is not of a type, with a fix if it is plain what was meant.
func judge(v value, kind string) (_ Finding, bad bool) {
	want, meant := misfit(v.text(), kind)
	if want == "" {
		return Finding{}, false
	}
	// In a properties file, quotes and a comment after the value are a part of it.
	bare, _, _ := strings.Cut(v.text(), " #")
	if bare = strings.Trim(strings.TrimSpace(bare), `"'`); bare != v.text() && bare != "" {
		if want += ", without quotes or a comment"; meant == "" {
			if still, fixed := misfit(bare, kind); still == "" {
				meant = bare
			} else {
				meant = fixed
			}
		}
	}
	f := v.finding(Error, "this must be "+want)
	if meant != "" && v.Flag != "--hoodie-conf" {
		f.Fix = []Edit{v.to(meant)}
	}
	return f, true
}

func misfit(text, kind string) (want, meant string) {
	var err error
	switch choices, isEnum := strings.CutPrefix(kind, "enum:"); {
	case kind == "bool" && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false"):
		nearest, _ := keys.Nearest(text, []string{"true", "false"})
		return "true or false", cmp.Or(nearBool[strings.ToLower(text)], nearest)
	case kind == "int":
		if _, err = strconv.ParseInt(text, 10, 64); err != nil {
			return "a whole number, in digits alone", ""
		}
	case kind == "float":
		if _, err = strconv.ParseFloat(strings.TrimRight(text, "dDfF"), 64); err != nil && !errors.Is(err, strconv.ErrRange) {
			return "a number", ""
		}
	case kind == "bytes":
		if _, err = launch.ParseBytes(strings.TrimPrefix(text, "-"), 1); err != nil {
			return "a size: a whole number and then k, m, g or t", meantSize(text)
		}
	case kind == "time":
		if _, err = launch.ParseDuration(text, 1); err != nil && !hugeTime.MatchString(text) {
			return "a time: a whole number and then ms, s, min, h or d", meantTime(text)
		}
	case isEnum && !slices.ContainsFunc(list(choices), func(choice string) bool { return strings.EqualFold(choice, text) }):
		nearest, _ := keys.Nearest(text, list(choices))
		return "one of " + strings.Join(list(choices), ", "), nearest
	}
	return "", ""
}

func meantSize(text string) string {
	m := nearSize.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	kib := times(m[1], 1<<(10*strings.Index("kmgt", strings.ToLower(m[2]))))
	if kib < 1024 || strings.EqualFold(m[2], "k") {
		return fmt.Sprint(kib, "k")
	}
	return fmt.Sprint((kib+512)/1024, "m")
}

func meantTime(text string) string {
	m := nearTime.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return ""
	}
	unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}[m[2][0]]
	if m[2] == "ms" || strings.HasPrefix(m[2], "milli") {
		unit = time.Millisecond
	}
	ms := times(m[1], unit.Milliseconds())
	if ms%1000 == 0 {
		return fmt.Sprint(ms/1000, "s")
	}
	return fmt.Sprint(ms, "ms")
}

func times(decimal string, factor int64) int64 {
	amount, _ := new(big.Rat).SetString(decimal)
	n, _ := strconv.ParseInt(amount.Mul(amount, big.NewRat(factor, 1)).FloatString(0), 10, 64)
	return n
}

// A cancellation says that keys do nothing while another has a value, or any value.
type cancellation struct {
	keys      *regexp.Regexp
	by, value string
	isDefault bool // that value is the default, which the application's code may change
	why       string
}

var cancellations = []cancellation{
	{regexp.MustCompile(`^spark\.sql\.adaptive\.coalescePartitions\.parallelismFirst$`), "spark.sql.adaptive.coalescePartitions.minPartitionNum", "", false,
		"it is cancelled by the deprecated minPartitionNum, beside which Spark never reads it"},
	{regexp.MustCompile(`^spark\.sql\.adaptive\.`), "spark.sql.adaptive.enabled", "false", false, "adaptive execution is off"},
	{regexp.MustCompile(`^spark\.sql\.adaptive\.skewJoin\.`), "spark.sql.adaptive.skewJoin.enabled", "false", false, "skew handling is off"},
	{regexp.MustCompile(`^spark\.sql\.adaptive\.coalescePartitions\.`), "spark.sql.adaptive.coalescePartitions.enabled", "false", false, "coalescing is off"},
	{regexp.MustCompile(`^spark\.speculation\.interval$`), "spark.speculation", "false", true,
		"it is not a delay between retries, but how often Spark looks for slow tasks, and is idle while spark.speculation is off"},
	{regexp.MustCompile(`^spark\.speculation\.`), "spark.speculation", "false", true, "spark.speculation is off"},
	{regexp.MustCompile(`^spark\.dynamicAllocation\.(min|max|initial)Executors$`), "spark.dynamicAllocation.enabled", "false", true, "dynamic allocation is off"},
	{regexp.MustCompile(`^spark\.memory\.offHeap\.size$`), "spark.memory.offHeap.enabled", "false", true, "spark.memory.offHeap.enabled is off"},
	{regexp.MustCompile(`^spark\.eventLog\.(dir|compress|rolling\.enabled)$`), "spark.eventLog.enabled", "false", true, "spark.eventLog.enabled is off"},
	{regexp.MustCompile(`^spark\.executor\.memoryOverheadFactor$`), "spark.executor.memoryOverhead", "", false, "spark.executor.memoryOverhead is set"},
	{regexp.MustCompile(`^spark\.driver\.memoryOverheadFactor$`), "spark.driver.memoryOverhead", "", false, "spark.driver.memoryOverhead is set"},
	{regexp.MustCompile(`^spark\.yarn\.am\.(memory|memoryOverhead|cores|extraJavaOptions)$`), "spark.submit.deployMode", "cluster", false,
		"in cluster mode the application master is the driver, and takes spark.driver.*"},
}

var cancelledKey = Rule{
	ID:     "cancelled-key",
	Doc:    "A setting of the job that does nothing because of another.",
	Source: "Spark, the descriptions in SQLConf and internal/config/package.scala, and CoalesceShufflePartitions",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, v := range in.settings() {
			i := slices.IndexFunc(cancellations, func(c cancellation) bool {
				if v.Key == c.by || v.Shared || !c.keys.MatchString(v.Key) {
					return false
				}
				by := in.setting(c.by)
				return by.set() && (c.value == "" || by.is(c.value)) || c.isDefault && !in.has(c.by)
			})
			if i < 0 {
				continue
			}
			f := v.finding(Warning, "this does nothing: "+cancellations[i].why)
			switch by := in.setting(cancellations[i].by); {
			case by.set() && i == 0:
				f.Evidence, f.Fix = f.Evidence+" and "+by.String(), in.removal(by)
			case by.set():
				f.Evidence += " and " + by.String()
			case in.Spark.Home == "" && !strings.HasPrefix(v.Key, "spark.speculation"): // its defaults, which often turn these on, are not known
				f.Severity = Info
			}
			findings = append(findings, f)
		}
		return findings, nil
	},
}
