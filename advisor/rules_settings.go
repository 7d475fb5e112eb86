package advisor

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/secret"
	"github.com/slipway/slipway/launch"
)

var droppedKey = Rule{
	ID:     "dropped-key",
	Doc:    `A property whose key does not begin with "spark.".`,
	Source: "Spark, SparkSubmitArguments.ignoreNonSparkProperties",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		for _, s := range slices.Concat(in.Job.Defaults, in.Job.Settings) {
			if s.Key == "" || strings.HasPrefix(s.Key, "spark.") || !in.Job.Knows(s.Key) {
				continue
			}
			advice := "Set it in the application"
			if family, _, _ := strings.Cut(s.Key, "."); slices.Contains([]string{"hive", "fs", "dfs", "hadoop", "mapreduce", "parquet"}, family) {
				advice = "Hadoop gets it as spark.hadoop." + s.Key
			}
			findings = append(findings, about(s, Warning, `spark-submit drops every key that does not begin with "spark.". `+advice))
		}
		return findings, nil
	},
}

var (
	memoryKey = regexp.MustCompile(`^spark\.((driver|executor|yarn\.am)\.memory(Overhead)?|executor\.pyspark\.memory|memory\.offHeap\.size)$`)
	size      = regexp.MustCompile(`(?i)^\s*\d+(b|[kmgtp]b?)?\s*$`)
	nearSize  = regexp.MustCompile(`(?i)^\s*(\d{1,9}(?:\.\d{1,9})?)\s*([mgt])(?:i?b?)\s*$`)
)

var badMemory = Rule{
	ID:     "bad-memory",
	Doc:    "An amount of memory that Spark cannot parse, such as 1.5g or 4Gi.",
	Source: "Spark, JavaUtils.byteStringAs",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		settings := in.Job.Effective()
		// spark-submit checks this flag even on a master that ignores it.
		for _, s := range slices.Backward(in.Job.Settings) {
			if s.Flag == "--executor-memory" {
				settings = append(slices.DeleteFunc(settings, func(other launch.Setting) bool { return other == s }), s)
				break
			}
		}
		for _, s := range settings {
			if !memoryKey.MatchString(s.Key) || size.MatchString(s.Value) || !in.Job.Knows(s.Value) {
				continue
			}
			var fix []Edit
			if m := nearSize.FindStringSubmatch(s.Value); m != nil {
				amount, _ := new(big.Rat).SetString(m[1])
				amount.Mul(amount, big.NewRat(1<<(10*strings.Index("mgt", strings.ToLower(m[2]))), 1))
				fix = []Edit{{Key: s.Key, Value: amount.FloatString(0) + "m"}}
			}
			findings = append(findings, about(s, Error, "Spark takes a size as a whole number and then k, m, g or t", fix...))
		}
		return findings, nil
	},
}

var exposedSecret = Rule{
	ID:     "exposed-secret",
	Doc:    "A secret in Java options or application arguments, which end up on a command line.",
	Source: "Spark, SparkSubmitCommandBuilder.buildSparkSubmitCommand",
	Run: func(in Input) ([]Finding, error) {
		const message = "every user of the host can read this secret in the process list. Pass it in a property or an environment variable"
		var findings []Finding
		for _, s := range in.Job.Effective() {
			if strings.HasSuffix(s.Key, "JavaOptions") && len(secret.In(s.Key, s.Value)) > 0 {
				findings = append(findings, about(s, Warning, message))
			}
		}
		if secrets := secret.InArgs(in.Job.Args); len(secrets) > 0 {
			evidence := fmt.Sprintf("the application's arguments are %s", secret.Redactor(secrets).Replace(strings.Join(in.Job.Args, " ")))
			findings = append(findings, Finding{Severity: Warning, Pos: in.Job.Pos, Message: message, Evidence: evidence})
		}
		return findings, nil
	},
}
