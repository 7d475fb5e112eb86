package checks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/launch"
)

var fileKeys = []string{"spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles", "spark.kerberos.keytab"}

func files(job launch.Job) launch.Check {
	return launch.Check{Name: "files", Run: func(context.Context) launch.Verdict {
		named := []launch.Setting{{Value: job.App, Pos: job.Pos}}
		if job.App == "spark-internal" { // Spark's word for a main class without a jar
			named = nil
		}
		for _, key := range fileKeys {
			s, _ := job.Lookup(key)
			for name := range strings.SplitSeq(s.Value, ",") {
				s.Value = strings.TrimSpace(name)
				named = append(named, s)
			}
		}

		verdict := launch.Verdict{Status: launch.Passed}
		var found int
		var missing []string
		if _, err := os.Stat(job.Path(".")); err != nil {
			verdict.Status, missing = launch.Failed, []string{"the job's folder " + job.Dir}
		}
		// A standalone master hands a driver its paths, not the files.
		onWorkers := job.InCluster() && strings.HasPrefix(job.Get("spark.master"), "spark://")
		for _, s := range named {
			path, ok := localFile(s.Value)
			if !ok {
				continue
			}
			if _, err := os.Stat(job.Path(path)); !errors.Is(err, fs.ErrNotExist) {
				found++
				continue
			}
			missing = append(missing, at(s.Pos, job.Path(path)))
			if !s.Shared && !onWorkers {
				verdict.Status = launch.Failed
			} else if verdict.Status == launch.Passed {
				verdict.Status = launch.Warned
			}
		}
		verdict.Detail = fmt.Sprintf("found %d on this host", found)
		if missing != nil {
			verdict.Detail = "missing: " + strings.Join(missing, ", ")
			verdict.Remedy = "Correct the path; a relative one starts at the folder that the job runs in"
		}
		return verdict
	}}
}

// localFile returns the path of one file that spark-submit reads from this
// host. Unlike a table's location, a file: URI here is percent-encoded.
func localFile(name string) (string, bool) {
	name, _, _ = strings.Cut(name, "#") // the name to give it on the executors
	path, err := storage.LocalPath(name)
	if err == nil && strings.HasPrefix(name, "file:") {
		path, err = url.PathUnescape(path)
	}
	return path, err == nil && path != "" && !strings.ContainsAny(path, "*?[{")
}
