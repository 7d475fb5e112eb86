package hivetest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/internal/rig/tools"
)

// A Version is a release of the metastore.
type Version string

// The versions that the rig runs.
const (
	Hive2 Version = "2.3"   // from Spark's own jars
	Hive3 Version = "3.1.3" // skips the test unless `make test-full` has installed it
	Hive4 Version = "4.0.1" // has get_table_req, but no get_table
)

// Versions returns every version, oldest first.
func Versions() []Version { return []Version{Hive2, Hive3, Hive4} }

// classPath skips the test if the version is not installed.
func (v Version) classPath(tb testing.TB) string {
	tb.Helper()
	switch v {
	case "", Hive2:
		return sparkJars(sparktest.Need(tb))
	case Hive3:
		if !tools.Hive3.Installed() {
			tb.Skipf("%s is not installed: run `make setup-full` to get it, or `make test-full` to get it and run this test", tools.Hive3.Name)
		}
		return overSpark(tb, tools.Hive3)
	case Hive4:
		return overSpark(tb, tools.Hive4)
	}
	tb.Fatalf("the rig has no Hive %s", v)
	return ""
}

func sparkJars(spark sparktest.Spark) string { return filepath.Join(spark.Home, "jars", "*") }

var versionSuffix = regexp.MustCompile(`-\d.*`)

// overSpark lists a tool's jars, and then those of Spark that they do not
// replace. Order alone will not do, since DataNucleus refuses to find two
// versions of itself.
func overSpark(tb testing.TB, hive tools.Tool) string {
	tb.Helper()
	tools.Need(tb, hive)
	tools.Need(tb, tools.Spark35)
	artifact := func(jar string) string { return versionSuffix.ReplaceAllString(filepath.Base(jar), "") }
	own, _ := filepath.Glob(filepath.Join(hive.Dir(), "*.jar"))
	rest, _ := filepath.Glob(filepath.Join(tools.Spark35.Dir(), "pyspark", "jars", "*.jar"))
	rest = slices.DeleteFunc(rest, func(jar string) bool {
		name := artifact(jar)
		return strings.HasPrefix(name, "hive-") || slices.ContainsFunc(own, func(o string) bool { return artifact(o) == name })
	})
	return strings.Join(slices.Concat(own, rest), string(os.PathListSeparator))
}
