// Package corpus reads the correct jobs on which the advisor must raise no alarm.
package corpus

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/launch"
)

// Read returns the jobs in a folder. The first line of NAME.sh gives its versions, and
// NAME.properties has the options in its code, if there are any.
func Read(dir string) (jobs []advisor.Input, _ error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.sh"))
	for _, path := range paths {
		var in advisor.Input
		script, err := launch.ReadScript(path)
		if err != nil {
			return nil, err
		}
		if _, err := fmt.Sscanf(script.Text, "# spark=%s scala=%s java=%d", &in.Spark.Version, &in.Spark.Scala, &in.Spark.Java); err != nil {
			return nil, fmt.Errorf("%s: the versions: %w", path, err)
		}
		if in.Job, err = launch.ParseScript(script); err != nil {
			return nil, err
		}
		if in.Options, err = launch.ReadProperties(strings.TrimSuffix(path, ".sh") + ".properties"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		jobs = append(jobs, in)
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("there is no job in %s", dir)
	}
	return jobs, nil
}
