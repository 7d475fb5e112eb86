package checks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/launch"
)

var fileKeys = []string{"spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles", "spark.kerberos.keytab"}

func (s subject) files() launch.Check {
	return launch.Check{Name: "files", Run: func(ctx context.Context) launch.Verdict {
		named := s.namedFiles()
		errs := make([]error, len(named))
		var looking sync.WaitGroup
		for i, file := range named {
			looking.Go(func() { errs[i] = s.find(ctx, file.Value) })
		}
		looking.Wait()

		v, found := launch.Verdict{Status: launch.Passed}, 0
		var missing, unsure []string
		if _, err := os.Stat(s.Path(".")); err != nil {
			v.Status, missing = launch.Failed, []string{"the job's folder " + s.Dir}
		}
		// A standalone master hands a driver its paths, not the files.
		onWorkers := s.InCluster() && strings.HasPrefix(s.Get("spark.master"), "spark://")
		for i, file := range named {
			switch path, isLocal := localFile(file.Value); {
			case errs[i] == nil:
				found++
			case errors.Is(errs[i], errors.ErrUnsupported):
			case !errors.Is(errs[i], fs.ErrNotExist):
				unsure = append(unsure, errs[i].Error())
			default:
				if isLocal {
					file.Value = s.Path(path)
				}
				if missing = append(missing, at(file.Pos, file.Value)); !file.Shared && (!onWorkers || !isLocal) {
					v.Status = launch.Failed
				}
			}
		}
		switch {
		case missing != nil:
			v.Detail, v.Remedy = "missing: "+strings.Join(missing, ", "), "Correct the path; a relative one starts at the folder that the job runs in"
		case unsure != nil:
			v.Detail = "could not look: " + strings.Join(unsure, "; ")
		default:
			return launch.Verdict{Status: launch.Passed, Detail: fmt.Sprintf("found %d", found)}
		}
		if v.Status == launch.Passed {
			v.Status = launch.Warned
		}
		return v
	}}
}

// namedFiles returns a setting for each file that is not a pattern.
func (s subject) namedFiles() (named []launch.Setting) {
	lists := []launch.Setting{{Value: s.App, Pos: s.Pos}}
	if s.App == "spark-internal" { // Spark's word for a main class without a jar
		lists = nil
	}
	for _, key := range fileKeys {
		setting, _ := s.Lookup(key)
		lists = append(lists, setting)
	}
	for _, list := range lists {
		for name := range strings.SplitSeq(list.Value, ",") {
			name, _, _ = strings.Cut(strings.TrimSpace(name), "#") // the name to give it on the executors
			if list.Value = name; name != "" && !strings.ContainsAny(name, "*?[{") {
				named = append(named, list)
			}
		}
	}
	return named
}

func (s subject) find(ctx context.Context, name string) error {
	if path, ok := localFile(name); ok {
		_, err := os.Stat(s.Path(path))
		return err
	}
	spec, _, _ := auto.Locate(s.conf, name)
	c, err := s.open(spec)
	if err != nil {
		return err
	}
	defer c.Close()
	location, err := url.PathUnescape(name)
	if err != nil {
		location = name
	}
	file, err := c.Storage().Open(ctx, location)
	if err == nil {
		return file.Close()
	}
	if _, errFolder := c.Storage().List(ctx, location); errFolder == nil {
		return nil
	}
	return err
}

// localFile returns the path of a file that spark-submit reads from this host. Unlike
// a table's location, a URI here is percent-encoded.
func localFile(name string) (string, bool) {
	path, err := storage.LocalPath(name)
	if err == nil && strings.HasPrefix(name, "file:") {
		path, err = url.PathUnescape(path)
	}
	return path, err == nil
}
