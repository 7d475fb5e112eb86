// Package site reads the Hadoop and Kerberos set-up that a job would run with.
package site

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/hadoopconf"
	"github.com/slipway/slipway/internal/krb"
	"github.com/slipway/slipway/launch"
)

// Settings returns a resolved job's, over those of the site files as spark.hadoop.*.
// Beside an error about those files, it returns the job's own.
func Settings(job launch.Job) (map[string]string, error) {
	var dirs []string
	for _, name := range []string{"YARN_CONF_DIR", "HADOOP_CONF_DIR", "SPARK_CONF_DIR"} { // the class path's order, reversed
		if dir := job.Getenv(name); dir != "" {
			if _, err := os.Stat(job.Path(dir)); err == nil {
				dirs = append(dirs, job.Path(dir))
			}
		}
	}
	files, err := hadoopconf.Read(dirs, "core-site.xml", "hdfs-site.xml", "yarn-site.xml", "hive-site.xml")
	conf := job.Conf()
	for key, value := range files {
		if _, own := conf["spark.hadoop."+key]; !own {
			conf["spark.hadoop."+key] = value
		}
	}
	return conf, err
}

// Secured reports whether the settings turn Kerberos on.
func Secured(conf map[string]string) bool {
	return strings.EqualFold(conf["spark.hadoop.hadoop.security.authentication"], "kerberos")
}

var confOption = regexp.MustCompile(`-Djava\.security\.krb5\.conf=["']?([^\s"']+)`)

// Kerberos returns the login that Spark would use: the job's keytab, or else its
// ticket cache.
func Kerberos(job launch.Job) krb.Config {
	cfg := krb.Config{Cache: job.Getenv("KRB5CCNAME"), Conf: job.Getenv("KRB5_CONFIG")}
	options := []string{job.Getenv("JAVA_TOOL_OPTIONS"), job.Getenv("SPARK_SUBMIT_OPTS")}
	if !job.InCluster() { // where the driver's options name a file in its container
		options = append(options, job.Get("spark.driver.defaultJavaOptions"), job.Get("spark.driver.extraJavaOptions"))
	}
	for _, option := range slices.Backward(options) {
		if m := confOption.FindStringSubmatch(option); m != nil {
			cfg.Conf = job.Path(m[1])
			break
		}
	}
	if keytab := cmp.Or(job.Get("spark.kerberos.keytab"), job.Get("spark.yarn.keytab")); keytab != "" {
		cfg.Keytab = job.Path(strings.TrimPrefix(strings.TrimPrefix(keytab, "local:"), "file:"))
		cfg.Principal = cmp.Or(job.Get("spark.kerberos.principal"), job.Get("spark.yarn.principal"))
	}
	return cfg
}
