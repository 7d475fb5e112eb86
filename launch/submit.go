package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/secret"
)

// submitCommand returns the spark-submit of a resolved job, and a function to
// call once that has ended.
func submitCommand(job Job, install Installation) (_ *exec.Cmd, cleanup func(), err error) {
	group, err := ownGroup()
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(job.Path(".")); err != nil { // or os/exec would blame spark-submit
		return nil, nil, fmt.Errorf("the job's folder: %w", err)
	}
	job, hidden := hideSecrets(job)
	cleanup = func() {}
	if len(hidden) > 0 {
		// The file replaces spark-defaults.conf, so it repeats that.
		path, err := writePrivate(formatProperties(slices.Concat(job.Defaults, hidden)))
		if err != nil {
			return nil, nil, err
		}
		cleanup = func() { os.Remove(path) }
		job.Settings = slices.DeleteFunc(job.Settings, func(s Setting) bool { return s.Flag == "--properties-file" })
		job.Settings = append(job.Settings, Setting{Flag: "--properties-file", Value: path})
	}
	cmd := exec.Command(filepath.Join(install.Home, "bin", "spark-submit"), job.Arguments()...)
	cmd.Dir = job.Dir
	cmd.Env = slices.Concat(cmd.Environ(), job.Env, []string{"SPARK_HOME=" + install.Home})
	cmd.SysProcAttr = group
	return cmd, cleanup, nil
}

// hideSecrets takes the properties that hold a secret off the command line,
// which every user of the host can read. It returns those that were in effect.
func hideSecrets(job Job) (_ Job, hidden []Setting) {
	var kept []Setting
	moved := map[string]bool{}
	isSecret := func(s Setting) bool { return s.Key != "" && len(secret.In(s.Key, s.Value)) > 0 }
	for _, s := range job.Effective() {
		if isSecret(s) && slices.Contains(job.Settings, s) {
			hidden, moved[s.Key] = append(hidden, s), true
		}
	}
	for _, s := range job.Settings {
		if !moved[s.Key] && !isSecret(s) {
			kept = append(kept, s)
		}
	}
	job.Settings = kept
	return job, hidden
}

// writePrivate writes a temporary file that only this user can read.
func writePrivate(content string) (string, error) {
	f, err := os.CreateTemp("", "slipway-*.properties")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(f.Name())
		return "", err
	}
	return filepath.Abs(f.Name())
}
