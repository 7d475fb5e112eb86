package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// system provides a program that distributions ship, as dir/program. If this
// machine lacks it, the Debian package is unpacked into dir together with the
// libraries that are missing. That needs no root, and changes nothing outside dir.
func system(ctx context.Context, dir, program, pkg string) error {
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return os.Symlink(path, filepath.Join(dir, program))
		}
	}
	if err := onPath([]string{"apt-get", "dpkg-deb"}); err != nil {
		return fmt.Errorf("install %s with your package manager", program)
	}

	apt := filepath.Join(dir, "apt")
	defer os.RemoveAll(apt)
	for _, folder := range []string{"lists/partial", "archives/partial"} {
		if err := os.MkdirAll(filepath.Join(apt, folder), 0o755); err != nil {
			return err
		}
	}
	private := []string{
		"-qq", "-o", "Dir::State::Lists=" + apt + "/lists", "-o", "Dir::Cache=" + apt, "-o", "Dir::Cache::Archives=" + apt + "/archives",
		"-o", "Debug::NoLocking=1",
	}
	for _, args := range [][]string{{"update"}, {"install", "--yes", "--download-only", "--no-install-recommends", pkg}} {
		if err := run(ctx, dir, nil, "apt-get", slices.Concat(private, args)...); err != nil {
			return err
		}
	}
	debs, _ := filepath.Glob(filepath.Join(apt, "archives", "*.deb"))
	for _, deb := range debs {
		if err := run(ctx, dir, nil, "dpkg-deb", "--extract", deb, "root"); err != nil {
			return err
		}
	}
	const wrapper = `#!/bin/sh
root=$(dirname "$0")/root
export PATH="$root/usr/sbin:$root/usr/bin:$PATH"
export LD_LIBRARY_PATH="$root/usr/lib/$(uname -m)-linux-gnu:$root/lib/$(uname -m)-linux-gnu"
exec "$(basename "$0")" "$@"
`
	return os.WriteFile(filepath.Join(dir, program), []byte(wrapper), 0o755)
}
