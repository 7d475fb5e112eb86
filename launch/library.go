package launch

import (
	"path"
	"regexp"
	"strings"
)

// A Library is a jar of a table format or of ClickHouse's JDBC driver, as its name or
// its Maven coordinate describes it.
type Library struct {
	// Name is "iceberg", "hudi", "delta" or "clickhouse-jdbc".
	Name    string
	Version string

	// Spark and Scala are the versions that it was built for, where its name says.
	Spark, Scala string

	// Source is the jar's path or the coordinate.
	Source string

	// Setting is the one that names it. It is zero for a jar of the installation.
	Setting Setting
}

var libraryName = regexp.MustCompile(`(?:^|_)(?:` + // Ivy puts the group before a jar's name
	`(iceberg)-spark-runtime-(?P<spark>\d+\.\d+)|(hudi)-spark(?P<spark>\d+\.\d+)?\d?-bundle|(hudi)-utilities(?:-slim)?-bundle|` +
	`(delta)-(?:spark|core)(?:_(?P<spark>[34]\.\d))?|(clickhouse-jdbc))` +
	`(?:_(?P<scala>2\.\d+))?-(?P<version>\d+\.\d+(?:\.\d+)?)`)

// parseLibrary reads a jar's path, or a coordinate.
func parseLibrary(source string) (Library, bool) {
	name := path.Base(source)
	if parts := strings.Split(source, ":"); len(parts) >= 3 && !strings.Contains(source, "/") {
		name = parts[1] + "-" + parts[2]
	}
	l, m := Library{Source: source}, libraryName.FindStringSubmatch(name)
	for i := 1; i < len(m); i++ {
		if field := map[string]*string{"": &l.Name, "spark": &l.Spark, "scala": &l.Scala, "version": &l.Version}[libraryName.SubexpNames()[i]]; m[i] != "" {
			*field = m[i]
		}
	}
	return l, m != nil
}

// Libraries returns those that the job brings: in its packages, its jars, its
// driver's class path, or as its application.
func (j Job) Libraries() (found []Library) {
	settings := []Setting{{Value: j.App, Pos: j.Pos}}
	for _, key := range []string{"spark.jars.packages", "spark.jars", "spark.driver.extraClassPath"} {
		s, _ := j.Lookup(key)
		settings = append(settings, s)
	}
	for _, s := range settings {
		separator := ","
		if s.Key == "spark.driver.extraClassPath" {
			separator = ":"
		}
		for source := range strings.SplitSeq(s.Value, separator) {
			if l, ok := parseLibrary(strings.TrimSpace(source)); ok {
				l.Setting = s
				found = append(found, l)
			}
		}
	}
	return found
}
