package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/launch/internal/shell"
)

// Path returns a local path as the job's directory sees it.
func (j Job) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.Dir, name)
}

// Getenv returns a variable as Spark will see it: from spark-env.sh once the job is
// resolved, or else from Env, or else from this process.
func (j Job) Getenv(name string) string {
	for _, pair := range slices.Backward(slices.Concat(j.Env, j.sparkEnv)) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// readSparkEnv returns what Spark's own scripts add to the environment. It follows
// spark-env.sh as it does a job's script, and leaves out what it cannot know.
func readSparkEnv(job Job, home string) []string {
	conf, _ := filepath.Abs(job.Path(cmp.Or(job.Getenv("SPARK_CONF_DIR"), filepath.Join(home, "conf"))))
	env := []string{"SPARK_HOME=" + home, "SPARK_CONF_DIR=" + conf}
	dir, _ := filepath.Abs(job.Dir)
	cmd, err := shell.Find(shell.Script{
		Name: "load-spark-env.sh", Text: `set -a; . "$SPARK_CONF_DIR/spark-env.sh"; the-end`,
		Dir: dir, Env: slices.Concat(os.Environ(), job.Env, env),
	}, "the-end", func(program string) bool { return program == "the-end" })
	if err != nil || job.Getenv("SPARK_ENV_LOADED") != "" {
		return env
	}
	for _, pair := range cmd.Env {
		if !slices.ContainsFunc(cmd.Unknown, func(u shell.Unknown) bool { return strings.Contains(pair, u.Text) }) {
			env = append(env, pair)
		}
	}
	return env
}

var javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(?:1\.)?(\d+)`)

// findJava returns the program that spark-class would run, and its feature release.
// It runs nothing, so it learns neither behind a wrapper script.
func findJava(job Job) (program string, version int) {
	dirs := filepath.SplitList(job.Getenv("PATH"))
	if home := job.Getenv("JAVA_HOME"); home != "" {
		dirs = []string{filepath.Join(home, "bin")}
	}
	for _, dir := range dirs {
		program, err := filepath.EvalSymlinks(job.Path(filepath.Join(dir, "java")))
		if err != nil {
			continue
		}
		for _, home := range []string{"../..", "../../.."} { // Java 8 has it in jre/bin
			release, _ := os.ReadFile(filepath.Join(program, home, "release"))
			if m := javaVersion.FindSubmatch(release); m != nil {
				version, _ = strconv.Atoi(string(m[1]))
				return program, version
			}
		}
		break
	}
	return "", 0
}
