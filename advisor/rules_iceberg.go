package advisor

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var runtimeName = regexp.MustCompile(`iceberg-spark-runtime-(\d+\.\d+)_(\d+\.\d+)[:-](\d+\.\d+\.\d+)`)

// runtimeReleases holds, for each Spark, an Iceberg release that is built for
// it and runs on every Java that this Spark does.
var runtimeReleases = map[string]string{"3.2": "1.4.3", "3.3": "1.6.1", "3.4": "1.6.1", "3.5": "1.6.1", "4.0": "1.10.1", "4.1": "1.11.0"}

var icebergRuntime = Rule{
	ID:     "iceberg-runtime",
	Doc:    "An Iceberg runtime that is built for another version of Spark or Scala.",
	Source: "Iceberg, site/docs/multi-engine-support.md",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		for _, key := range []string{"spark.jars.packages", "spark.jars"} {
			s, _ := in.Job.Lookup(key)
			m := runtimeName.FindStringSubmatch(s.Value)
			if m == nil {
				continue
			}
			parts := strings.Split(in.Spark.Version, ".")
			if len(parts) < 2 {
				return nil, errors.New("the version of Spark is not known")
			}
			spark, scala := parts[0]+"."+parts[1], in.Spark.Scala
			if m[1] == spark && (m[2] == scala || scala == "") {
				continue
			}
			f := about(s, Error, fmt.Sprintf("this Iceberg runtime is built for Spark %s and Scala %s, and the job runs on Spark %s", m[1], m[2], in.Spark.Version))
			if release := runtimeReleases[spark]; release != "" && scala != "" {
				if m[1] == spark {
					release = m[3]
				}
				right := fmt.Sprintf("iceberg-spark-runtime-%s_%s:%s", spark, scala, release)
				f.Message += fmt.Sprintf(" with Scala %s. Use org.apache.iceberg:%s, or a later release for it", scala, right)
				if key == "spark.jars.packages" {
					f.Fix = []Edit{{Key: key, Value: strings.Replace(s.Value, m[0], right, 1)}}
				}
			}
			findings = append(findings, f)
		}
		return findings, nil
	},
}

var catalogTypeAndImpl = Rule{
	ID:     "catalog-type-and-impl",
	Doc:    "An Iceberg catalog that has both type and catalog-impl.",
	Source: "Iceberg, CatalogUtil.buildIcebergCatalog",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		for _, impl := range in.Job.Effective() {
			name, ok := strings.CutSuffix(impl.Key, ".catalog-impl")
			if !ok || !strings.HasPrefix(in.Job.Get(name), "org.apache.iceberg.") {
				continue
			}
			if typ, both := in.Job.Lookup(name + ".type"); both {
				f := about(typ, Error, "type and catalog-impl exclude each other, and the catalog will not load. Keep the one that is meant")
				f.Evidence += " and " + impl.String()
				if strings.HasSuffix(strings.ToLower(impl.Value), "."+strings.ToLower(typ.Value)+"catalog") { // they agree
					f.Fix = removal(typ)
				}
				findings = append(findings, f)
			}
		}
		return findings, nil
	},
}
