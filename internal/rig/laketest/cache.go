package laketest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/tools"
)

// cached returns the job's tables from the tool cache, and runs the job if they
// are not there. Metadata holds absolute paths, so the tables cannot be staged
// and renamed as tools are: they are written in place, under a lock.
func (j job) cached(tb testing.TB) map[string]Table {
	tb.Helper()
	// The paths of Spark and the jars hold their versions and the cache's own place.
	key := sha256.Sum256(fmt.Append(nil, j.spark.Home, j.args(), j.sources(tb)))
	format, _, _ := strings.Cut(j.scripts[0], "_")
	dir, err := filepath.Abs(filepath.Join(tools.CacheDir(), "tables", fmt.Sprintf("%s-%x", format, key[:6])))
	must(tb, err)
	must(tb, os.MkdirAll(filepath.Dir(dir), 0o755))

	lockFile, err := os.Create(dir + ".lock")
	must(tb, err)
	defer lockFile.Close()
	must(tb, lock(lockFile))

	if _, err := os.Stat(filepath.Join(dir, factsFile)); err != nil {
		must(tb, os.RemoveAll(dir)) // what a failed run left
		j.run(tb, dir)
	}
	return readFacts(tb, dir)
}
