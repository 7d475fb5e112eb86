package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

// A release is a line of a library, with the lines of Spark that it is built for.
type release struct {
	newest         string // that is known here
	oldest, latest string // lines of Spark
	java           int    // the least
}

var releases = map[string][]release{
	"iceberg": {
		{"1.0.0", "3.0", "3.3", 8}, {"1.1.0", "3.1", "3.3", 8}, {"1.2.1", "3.1", "3.3", 8}, {"1.3.1", "3.1", "3.4", 8}, {"1.4.3", "3.2", "3.5", 8},
		{"1.5.2", "3.3", "3.5", 8}, {"1.6.1", "3.3", "3.5", 8}, {"1.7.2", "3.3", "3.5", 11}, {"1.8.1", "3.3", "3.5", 11}, {"1.9.2", "3.4", "3.5", 11},
		{"1.10.1", "3.4", "4.0", 11}, {"1.11.0", "3.4", "4.1", 17},
	},
	"hudi": {{"0.14.1", "2.4", "3.4", 8}, {"0.15.0", "2.4", "3.5", 8}, {"1.0.2", "3.3", "3.5", 8}, {"1.1.1", "3.3", "4.0", 8}, {"1.2.0", "3.3", "4.1", 8}},
	"delta": {
		{"1.1.0", "3.2", "3.2", 8}, {"1.2.1", "3.2", "3.2", 8}, {"2.0.2", "3.2", "3.2", 8}, {"2.1.1", "3.3", "3.3", 8}, {"2.2.0", "3.3", "3.3", 8}, {"2.3.0", "3.3", "3.3", 8},
		{"2.4.0", "3.4", "3.4", 8}, {"3.0.0", "3.5", "3.5", 8}, {"3.1.0", "3.5", "3.5", 8}, {"3.2.0", "3.5", "3.5", 8}, {"3.3.2", "3.5.3", "3.5", 8},
		{"4.0.0", "4.0", "4.0", 17}, {"4.1.0", "4.0.1", "4.1", 17},
	},
}

var titles = map[string]string{"iceberg": "Iceberg", "hudi": "Hudi", "delta": "Delta", "clickhouse-jdbc": "ClickHouse's JDBC driver"}

func releaseOf(l launch.Library) (release, bool) {
	i := slices.IndexFunc(releases[l.Name], func(r release) bool { return line(r.newest) == line(l.Version) })
	if i < 0 {
		return release{}, false
	}
	r := releases[l.Name][i]
	if l.Name == "delta" && l.Version == "3.2.1" {
		r.oldest = "3.5.3"
	}
	return r, true
}

func (r release) runsOn(spark launch.Installation) bool {
	return !before(spark.Version, r.oldest) && !before(r.latest, spark.Version) && (spark.Java == 0 || spark.Java >= r.java)
}

// scalaOf returns the installation's, or else the only one that its Spark has.
func scalaOf(spark launch.Installation) string {
	if spark.Scala == "" && spark.Version != "" && !before(spark.Version, "4") {
		return "2.13"
	}
	return spark.Scala
}

// coordinate returns the library for an installation: in the version given if that runs
// there, and else in the newest that does, or for Hudi the next. It is empty if none is known to.
func coordinate(name, version, scala string, spark launch.Installation) string {
	if r, ok := releaseOf(launch.Library{Name: name, Version: version}); !ok || !r.runsOn(spark) {
		given := version
		version = ""
		if spark.Java == 0 { // the least that this Spark runs on
			spark.Java = map[bool]int{true: 8, false: 17}[before(spark.Version, "4")]
		}
		for _, r := range releases[name] {
			if r.runsOn(spark) && (name != "hudi" || !before(given, version)) {
				version = r.newest
			}
		}
	}
	scala = cmp.Or(scalaOf(spark), scala, "2.12")
	switch flavor := line(spark.Version) + "_" + scala + ":" + version; {
	case version == "" || line(spark.Version) == "":
		return ""
	case name == "iceberg":
		return "org.apache.iceberg:iceberg-spark-runtime-" + flavor
	case name == "hudi":
		return "org.apache.hudi:hudi-spark" + strings.Replace(flavor, "_", "-bundle_", 1)
	case before(version, "3"):
		return "io.delta:delta-core_" + scala + ":" + version
	case before(version, "4.1"):
		return "io.delta:delta-spark_" + scala + ":" + version
	default:
		return "io.delta:delta-spark_" + flavor
	}
}

// aboutLibrary starts a finding on one.
func aboutLibrary(l launch.Library, severity Severity, message string) Finding {
	return Finding{Severity: severity, Key: l.Setting.Key, Pos: l.Setting.Pos, Message: message, Evidence: l.Source}
}

var libraryVersion = Rule{
	ID:     "library-version",
	Doc:    "Iceberg, Hudi or Delta in a build for another Spark, Scala or Java, with the right coordinate. A release that is newer than those known here is judged only by its name.",
	Source: "Iceberg, site/docs/multi-engine-support.md; Hudi, quick-start-guide.md; Delta, releases.mdx and build.sbt",
	Run: func(in Input) (findings []Finding, _ error) {
		if line(in.Spark.Version) == "" {
			return nil, errNoSpark
		}
		for _, l := range slices.Concat(in.libraries("iceberg"), in.libraries("hudi"), in.libraries("delta")) {
			severity, fault := in.faultOf(l)
			if fault == "" {
				continue
			}
			f := aboutLibrary(l, severity, fmt.Sprintf("this %s %s", titles[l.Name], fault))
			if right := coordinate(l.Name, l.Version, cmp.Or(in.scalaOfPackages(), l.Scala), in.Spark); right != "" && !strings.Contains(l.Source, "utilities") {
				f.Message += ". Use " + right
				if version := right[strings.LastIndexByte(right, ':')+1:]; l.Name == "hudi" && before(line(l.Version), version) && !before(version, "1") {
					f.Message += ", which by default upgrades the tables that it writes"
				} else if l.Setting.Key == "spark.jars.packages" {
					f.Fix = []Edit{value{Setting: l.Setting}.replacing(l.Source, right)}
				}
			}
			findings = append(findings, f)
		}
		return findings, nil
	},
}

func (in Input) faultOf(l launch.Library) (Severity, string) {
	spark, severity := in.Spark, Error
	if before(newestSpark, spark.Version) {
		severity = Warning
	}
	switch r, known := releaseOf(l); {
	case l.Scala != "" && scalaOf(spark) != "" && l.Scala != scalaOf(spark):
		return Error, fmt.Sprintf("is built for Scala %s, and the job runs on Spark %s with Scala %s", l.Scala, spark.Version, scalaOf(spark))
	case l.Spark != "" && l.Spark != line(spark.Version):
		return severity, fmt.Sprintf("is built for Spark %s, and the job runs on Spark %s", l.Spark, spark.Version)
	case !known || l.Setting == (launch.Setting{}): // a vendor builds its own for its Spark
	case before(spark.Version, r.oldest) || before(r.latest, spark.Version):
		return severity, fmt.Sprintf("%s is for Spark %s, and the job runs on Spark %s", l.Version, strings.Join(slices.Compact([]string{r.oldest, r.latest}), " to "), spark.Version)
	case spark.Java != 0 && spark.Java < r.java:
		return in.javaSeverity(), fmt.Sprintf("%s needs Java %d, and the job runs on Java %d", l.Version, r.java, spark.Java)
	}
	return "", ""
}

// javaSeverity is lower for a driver in the cluster, whose Java may not be this host's.
func (in Input) javaSeverity() Severity {
	if in.Job.InCluster() && in.Spark.Home != "" {
		return Warning
	}
	return Error
}

var javaVersion = Rule{
	ID:     "java-version",
	Doc:    "A Java that the job's Spark does not run on.",
	Source: "Spark, docs/index.md of each release",
	Run: func(in Input) ([]Finding, error) {
		spark, java := in.Spark.Version, in.Spark.Java
		if spark == "" || java == 0 {
			return nil, errors.New("the versions of Spark and Java are not both known")
		}
		least, most := 17, 21
		for _, limit := range []struct {
			spark string
			most  int
		}{{"4", 17}, {"3.3", 11}, {"3", 8}} {
			if before(spark, limit.spark) {
				least, most = 8, limit.most
			}
		}
		f := Finding{Evidence: fmt.Sprintf("Spark %s on Java %d", spark, java), Message: fmt.Sprintf("this Spark runs on Java %d to %d. Set JAVA_HOME", least, most)}
		switch {
		case java < least:
			f.Severity = Error
		case java > most && !before(newestSpark, spark):
			f.Severity = Warning
		default:
			return nil, nil
		}
		return []Finding{f}, nil
	},
}

var duplicateLibrary = Rule{
	ID:     "duplicate-library",
	Doc:    "Two versions of one library, in the job or in the job and the installation.",
	Source: "Spark, SparkSubmit.getSubmitClassLoader",
	Run: func(in Input) (findings []Finding, _ error) {
		for _, name := range []string{"iceberg", "hudi", "delta", "clickhouse-jdbc"} {
			found := in.libraries(name)
			if i := slices.IndexFunc(found, func(l launch.Library) bool { return l.Version != found[0].Version }); i > 0 {
				f := aboutLibrary(found[0], Warning, fmt.Sprintf("%s is there in %s and in %s. The installation's jars come first, and classes of both may mix. Keep one",
					titles[name], found[0].Version, found[i].Version))
				f.Evidence += " and " + found[i].Source
				findings = append(findings, f)
			}
		}
		return findings, nil
	},
}

var scalaArtifact = regexp.MustCompile(`^([^:]+:[^:]+_)(2\.1\d):([^:]+)$`)

// scalaOfPackages returns that of the job's first package that has one.
func (in Input) scalaOfPackages() string {
	for _, source := range list(in.setting("spark.jars.packages").Value) {
		if m := scalaArtifact.FindStringSubmatch(source); m != nil {
			return m[2]
		}
	}
	return ""
}

var scalaVersion = Rule{
	ID:     "scala-version",
	Doc:    "Any other package that is built for another Scala than the job's Spark or its other packages, or a module of Spark's from another line of releases.",
	Source: "Scala, Binary compatibility of Scala releases; Spark, docs/structured-streaming-kafka-integration.md",
	Run: func(in Input) (findings []Finding, _ error) {
		scala, packages := cmp.Or(scalaOf(in.Spark), in.scalaOfPackages()), in.setting("spark.jars.packages")
		for _, source := range list(packages.Value) {
			m := scalaArtifact.FindStringSubmatch(source)
			if m == nil || slices.ContainsFunc(in.Job.Libraries(), func(l launch.Library) bool { return l.Source == source }) {
				continue
			}
			version, stale := m[3], strings.HasPrefix(source, "org.apache.spark:") && line(in.Spark.Version) != "" && line(m[3]) != line(in.Spark.Version)
			if stale {
				version = numbers.FindString(in.Spark.Version + ".0")
			}
			switch fix := packages.replacing(source, m[1]+scala+":"+version); {
			case m[2] != scala:
				findings = append(findings, packages.finding(Error, fmt.Sprintf("%s is built for Scala %s, and the job for Scala %s", source, m[2], scala), fix))
			case stale:
				findings = append(findings, packages.finding(Warning, fmt.Sprintf("%s is a part of another Spark than the job's %s", source, in.Spark.Version), fix))
			}
		}
		return findings, nil
	},
}
