package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WithEnv returns the command lines of the processes whose environment has
// this KEY=value. A test that gives a child a unique one finds all that the
// child has started, however detached.
func WithEnv(pair string) []string {
	var commands []string
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if env, _ := os.ReadFile(dir + "/environ"); slices.Contains(strings.Split(string(env), "\x00"), pair) {
			command, _ := os.ReadFile(dir + "/cmdline")
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return commands
}
