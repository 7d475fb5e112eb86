package listener

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Awaited reports whether a process group certainly has no running SparkContext yet.
// Only then does the listener's silence say that the driver is not up: an application
// can replace spark.extraListeners.
//
// It looks for the threads of Spark's listener bus, which start just after the
// listener is made. Where there is no /proc it reports false.
func Awaited(group int) (awaited bool) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		stat, _ := os.ReadFile(process + "/stat")
		// The name, which may hold anything, is followed by the state, the parent and the group.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) < 3 || fields[2] != strconv.Itoa(group) {
			continue
		}
		awaited = true
		threads, _ := filepath.Glob(process + "/task/*/comm")
		for _, thread := range threads {
			if name, _ := os.ReadFile(thread); bytes.HasPrefix(name, []byte("spark-listener")) {
				return false
			}
		}
	}
	return awaited
}
