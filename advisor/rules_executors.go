package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/internal/units"
)

func gcShare(run *eventlog.Run) float64 { return run.GCTime.Seconds() / max(run.RunTime.Seconds(), 1) }

var garbageCollection = Rule{
	ID:     "gc",
	Doc:    "Tasks that spent 2 s and a tenth of their time in garbage collection, which is where Spark's UI marks it. From a fifth on it is a warning.",
	Source: "Spark, docs/tuning.md, Garbage Collection Tuning; executorspage.js",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		if run.GCTime < 2*time.Second || gcShare(run) < 0.1 {
			return nil
		}
		f := Finding{Severity: Info, Message: "the heap is too full. Give it more memory, or keep less in it: fewer cores to an executor, less cached or broadcast data",
			Evidence: fmt.Sprintf("%s of the tasks' %s went to garbage collection, in heaps of %s", brief(run.GCTime), brief(run.RunTime), units.Bytes(run.Heap))}
		if gcShare(run) >= 0.2 {
			f.Severity = Warning
		}
		return []Finding{in.retune(f, heapKey(run.Conf["spark.master"]), asSetting(2*run.Heap))}
	}),
}

var (
	heapExhausted = regexp.MustCompile(`OutOfMemoryError(?:: (?:Java heap space|GC overhead|Unable to acquire|\[UNABLE_TO_ACQUIRE)|$)|(?i:exit(?:ed with| status:| code:?)(?: code)? 52\b)`)
	overLimit     = regexp.MustCompile(`killed by YARN for exceeding|running .{0,30}beyond (?:the '?)?(?i:physical|virtual)'? memory limit|OOMKilled`)
)

// lackedMemory returns the executors that ran out of it in one way.
func lackedMemory(run *eventlog.Run, way *regexp.Regexp) []eventlog.Executor {
	return slices.DeleteFunc(slices.Clone(run.Executors), func(e eventlog.Executor) bool { return !way.MatchString(e.Error) && !way.MatchString(e.Removed) })
}

var memoryTooSmall = Rule{
	ID:     "memory-too-small",
	Doc:    "Executors that ran out of heap, or were killed for exceeding their containers.",
	Source: "Spark, SparkExitCode.OOM and YarnAllocator.processCompletedContainers",
	Run: ofRun(func(in Input, run *eventlog.Run) (findings []Finding) {
		seen := func(lost []eventlog.Executor) string {
			return fmt.Sprintf("%d of %d executors, such as %s: %s", len(lost), len(run.Executors), lost[0].ID, cmp.Or(lost[0].Error, lost[0].Removed))
		}
		if lost := lackedMemory(run, heapExhausted); len(lost) > 0 {
			f := Finding{Severity: Warning, Evidence: seen(lost), Message: "a heap of " + units.Bytes(run.Heap) + " was too small. Give it more, or give each task less data"}
			findings = append(findings, in.retune(f, heapKey(run.Conf["spark.master"]), asSetting(2*run.Heap)))
		}
		if lost := lackedMemory(run, overLimit); len(lost) > 0 {
			const key = "spark.executor.memoryOverhead"
			f := Finding{Severity: Warning, Evidence: seen(lost), Message: "the memory beside the heap was too small, for Python, native buffers or the network. A larger heap does not help"}
			findings = append(findings, in.retune(f, key, asSetting(2*overheadOf(run.Conf[key], run.Heap))))
		}
		return findings
	}),
}

var memoryTooLarge = Rule{
	ID:     "memory-too-large",
	Doc:    "A heap of 2 GiB or more, of which no executor was seen to use a third, in a finished run without spill or much GC.",
	Source: "Spark, docs/monitoring.md, Executor Metrics",
	Run: func(in Input) ([]Finding, error) {
		if in.Run != nil && in.Run.PeakHeap() == 0 {
			return nil, errors.New("the log has no sample of the heaps, which spark.executor.metrics.pollingInterval=1s gives from Spark 3 on")
		}
		return ofRun(func(in Input, run *eventlog.Run) []Finding {
			if run.Heap < 2<<30 || 3*run.PeakHeap() > run.Heap || !run.Finished || run.Tasks.Failed > 0 || run.SpilledBytes > 0 || run.GCTime > time.Second && gcShare(run) > 0.05 {
				return nil
			}
			f := Finding{Severity: Info, Message: "the run held memory that it did not use. The peak is of samples, so twice as much leaves room",
				Evidence: fmt.Sprintf("no executor was seen to use more than %s of its %s", units.Bytes(run.PeakHeap()), units.Bytes(run.Heap))}
			const step = 512 << 20
			return []Finding{in.retune(f, heapKey(run.Conf["spark.master"]), asSetting(max((2*run.PeakHeap()/step+1)*step, 1<<30)))}
		})(in)
	},
}

var idleCores = Rule{
	ID:     "idle-cores",
	Doc:    "A run whose cores ran tasks for under 30% of the time for which it held them, and so idled for a core-minute or more.",
	Source: "Spark, docs/job-scheduling.md, Dynamic Resource Allocation",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		perTask := countIn(run, "spark.task.cpus", 1)
		held, used := run.CoreTime(), run.TaskTime*time.Duration(perTask)
		// The tasks that still run in an unfinished log have no time yet.
		if held-used < time.Minute || 10*used > 3*held || !run.Finished || run.Compacted {
			return nil
		}
		var cores int64
		for _, e := range run.Executors {
			if e.Removed == "" {
				cores += e.Cores
			}
		}
		f := Finding{Severity: Info, Evidence: fmt.Sprintf("tasks used %s of %s of core time, at most %d ran at once, and no job ran for %s of %s",
			brief(used), brief(held), run.PeakTasks, brief(max(run.Duration-run.InJobs, 0)), brief(run.Duration))}
		needed, each, master := max(run.PeakTasks, 1)*perTask, max(coresEach(run), 1), run.Conf["spark.master"]
		switch executors := (needed + each - 1) / each; {
		case 2*needed <= cores && !wasOn(run, "spark.dynamicAllocation.enabled", false):
			f.Message = fmt.Sprintf("the run never had work for more than %d of its %d cores. Ask for fewer, or split the work into more partitions", needed, cores)
			switch {
			case localMaster.MatchString(master) && !strings.Contains(master, ","):
				f = in.retune(f, "spark.master", fmt.Sprintf("local[%d]", needed))
			case strings.HasPrefix(master, "spark://"):
				f = in.retune(f, "spark.cores.max", fmt.Sprint(executors*each))
			case master == "yarn" || strings.HasPrefix(master, "k8s://"):
				f = in.retune(f, "spark.executor.instances", fmt.Sprint(executors))
			}
		case 2*run.InJobs < run.Duration:
			f.Message = "the executors mostly waited for the driver, which was planning, listing files or running the application's own code. Dynamic allocation gives them back meanwhile"
		default:
			f.Message = "most cores waited for stages with few tasks, or for a few long tasks. Give those stages more partitions"
		}
		return []Finding{f}
	}),
}

var failingHost = Rule{
	ID:     "failing-host",
	Doc:    "A host with four or more failed tasks, which are a fifth of its own and four in five of all failures, while other hosts' tasks succeed. On a single host it judges executors.",
	Source: "Spark, HealthTracker and TaskSetExcludeList",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		type place struct {
			name, problem     string
			failed, succeeded int64
		}
		oneHost := !slices.ContainsFunc(run.Executors, func(e eventlog.Executor) bool { return e.Host != run.Executors[0].Host })
		places := map[string]place{}
		for _, e := range run.Executors {
			name := "host " + e.Host
			if oneHost {
				name = "executor " + e.ID
			}
			p := places[name]
			// A fetch that fails is the fault of where it fetched from.
			places[name] = place{name, cmp.Or(p.problem, e.Error), p.failed + e.Tasks.Failed - e.FetchFailed + e.Unreachable, p.succeeded + e.Tasks.Succeeded}
		}
		cost := func(p place) float64 {
			if p.failed < 4 || 4*p.failed < p.succeeded || 5*p.failed < 4*run.Tasks.Failed || p.succeeded == run.Tasks.Succeeded || run.Failure != "" {
				return 0
			}
			return float64(p.failed)
		}
		return worst(slices.Collect(maps.Values(places)), cost, func(p place) Finding {
			f := Finding{Severity: Warning, Message: "retries hide that tasks keep failing on " + p.name + ". Have it looked at, and let Spark avoid such places",
				Evidence: fmt.Sprintf("%d of the run's %d failed tasks are due to it, and %d succeeded there: %s", p.failed, run.Tasks.Failed, p.succeeded,
					cmp.Or(p.problem, "its shuffle files could not be fetched"))}
			if before(run.Version, "3.1") {
				return in.retune(f, "spark.blacklist.enabled", "true")
			}
			return in.retune(f, "spark.excludeOnFailure.enabled", "true")
		})
	}),
}
