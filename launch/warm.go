package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch/internal/warm"
)

// addWarmStart gives a driver on this host its class-data archive, or has it note its
// classes for one. Whatever goes wrong, the job just starts cold.
func (r *Run) addWarmStart(job *Job) *warm.Start {
	if r.launcher.cfg.WarmBytes < 0 {
		return nil
	}
	dir, err := r.launcher.folder("warm")
	var start *warm.Start
	if err == nil {
		start, err = warm.Cache{Dir: dir, MaxBytes: r.launcher.cfg.WarmBytes}.Prepare(driverJVM(*job, r.install), r.job.historyKey(), r.scratch)
	}
	if err != nil {
		r.launcher.cfg.Logger.Info("launch: the job cannot start warm", "run", r.id, "reason", err)
		return nil
	}
	if start.ClassPath != nil {
		job.Set("spark.driver.extraClassPath", strings.Join(start.ClassPath, ":"))
	}
	// Spark splits these as a shell would, and the job's own must have the last word.
	options := `"` + strings.Join(start.Options, `" "`) + `" ` + job.Get("spark.driver.extraJavaOptions")
	job.Set("spark.driver.extraJavaOptions", strings.TrimSpace(options))
	return start
}

// driverJVM follows Spark's AbstractCommandBuilder and SparkSubmitCommandBuilder.
func driverJVM(job Job, install Installation) warm.JVM {
	jvm := warm.JVM{Jars: job.Get("spark.jars") + " " + job.Get("spark.jars.packages")}
	jvm.Java, jvm.Version = findJava(job)

	entries := filepath.SplitList(job.Get("spark.driver.extraClassPath"))
	if install.Version >= "4" {
		entries = append(entries, filepath.SplitList(cmp.Or(job.Get("spark.driver.defaultExtraClassPath"), "hive-jackson/*"))...)
	}
	for _, entry := range append(entries, job.Getenv("SPARK_CONF_DIR"), filepath.Join(install.Home, "jars", "*")) {
		if entry, err := filepath.Abs(job.Path(entry)); err == nil && !slices.Contains(jvm.ClassPath, entry) {
			jvm.ClassPath = append(jvm.ClassPath, entry)
		}
	}

	heap, _ := ParseBytes(cmp.Or(job.Get("spark.driver.memory"), job.Getenv("SPARK_DRIVER_MEMORY"), "1g"), 1)
	jvm.Options = strings.Fields(strings.Join([]string{
		job.Getenv("JAVA_TOOL_OPTIONS"), job.Getenv("JDK_JAVA_OPTIONS"), job.Getenv("SPARK_SUBMIT_OPTS"), fmt.Sprintf("-Xmx%dm", heap>>20),
		job.Get("spark.driver.defaultJavaOptions"), job.Get("spark.driver.extraJavaOptions"), job.Getenv("_JAVA_OPTIONS"),
	}, " "))
	return jvm
}
