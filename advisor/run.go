package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/launch"
)

// These are the questions that the rules on a run ask of their input.

// ofRun makes a rule of a function that needs Input.Run.
func ofRun(look func(Input, *eventlog.Run) []Finding) func(Input) ([]Finding, error) {
	return func(in Input) ([]Finding, error) {
		if in.Run == nil {
			return nil, errors.New("no event log is given")
		}
		return look(in, in.Run), nil
	}
}

// worst returns the finding on the item that costs the most, since its remedy is usually
// that for the others too. An item that costs nothing is left out.
func worst[T any](items []T, cost func(T) float64, describe func(T) Finding) []Finding {
	var (
		found T
		most  float64
		count int
	)
	for _, item := range items {
		if c := cost(item); c > 0 {
			if count++; c > most {
				found, most = item, c
			}
		}
	}
	if count == 0 {
		return nil
	}
	f := describe(found)
	if count > 1 {
		f.Evidence += fmt.Sprintf("; this is the worst of %d", count)
	}
	return []Finding{f}
}

// retune gives a finding the fix of setting keys to values, which come in turn. It leaves
// out a key that the run had right, and one that the job has changed since.
func (in Input) retune(f Finding, settings ...string) Finding {
	f.Key, f.Pos = settings[0], in.setting(settings[0]).Pos
	for pair := range slices.Chunk(settings, 2) {
		key, had := pair[0], in.Run.Conf[pair[0]]
		if had != pair[1] && (!in.has(key) || in.Job.Get(key) == had) {
			f.Fix = append(f.Fix, Edit{Op: Set, Key: key, Value: pair[1]})
		}
	}
	return f
}

const (
	adaptiveKey = "spark.sql.adaptive.enabled"
	advisoryKey = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
)

func wasOn(run *eventlog.Run, key string, byDefault bool) bool {
	on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(run.Conf[key])))
	return on || err != nil && byDefault
}

func wasAdaptive(run *eventlog.Run) bool {
	return !before(run.Version, "3") && wasOn(run, adaptiveKey, !before(run.Version, "3.2"))
}

func sizeIn(run *eventlog.Run, key string, byDefault int64) int64 {
	if bytes, err := launch.ParseBytes(run.Conf[key], 1); err == nil {
		return bytes
	}
	return byDefault
}

func countIn(run *eventlog.Run, key string, byDefault int64) int64 {
	return cmp.Or(int64(max(atoi(run.Conf[key]), 0)), byDefault)
}

// heapKey returns the setting for the memory in which tasks run.
func heapKey(master string) string {
	if master != "" && localMaster.MatchString(master) {
		return "spark.driver.memory"
	}
	return "spark.executor.memory"
}

// asSetting writes a size as Spark reads it, rounded up in its unit.
func asSetting(bytes int64) string {
	switch {
	case bytes%(1<<30) == 0 && bytes > 0:
		return fmt.Sprint(bytes>>30, "g")
	case bytes < 4<<20 && bytes%(1<<20) != 0 || bytes == 0:
		return fmt.Sprint(bytes>>10+1, "k")
	}
	return fmt.Sprint((bytes+1<<20-1)>>20, "m")
}

func brief(d time.Duration) time.Duration {
	if d < time.Second {
		return d
	}
	return d.Round(100 * time.Millisecond)
}

func stageName(s eventlog.Stage) string { return fmt.Sprintf("stage %d (%.60s)", s.ID, s.Name) }
