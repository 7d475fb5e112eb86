package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"time"

	"github.com/slipway/slipway/launch"
)

// minHeap is what Spark's memory manager demands: its reserve of 300 MiB, and half again.
const minHeap = 450 << 20

var heapOption = regexp.MustCompile(`-Xmx(\S*)`)

var impossibleResources = Rule{
	ID:     "impossible-resources",
	Doc:    "Memory, cores or timeouts with which Spark does not start.",
	Source: "Spark, SparkConf.validateSettings, UnifiedMemoryManager.getMaxMemory, ResourceUtils.validateTaskCpusLargeEnough and ExecutorAllocationManager.validateSettings",
	Run: func(in Input) (findings []Finding, _ error) {
		fail := func(v value, message string, fix ...Edit) {
			findings = append(findings, v.finding(Error, message, fix...))
		}
		for _, role := range []string{"spark.driver", "spark.executor"} {
			heap, options := in.setting(role+".memory"), in.setting(role+".extraJavaOptions")
			bytes, err := launch.ParseBytes(heap.Value, 1<<20)
			switch n, isBare := heap.number(); {
			case err != nil:
			case isBare && bytes >= minHeap && role == "spark.driver" && in.Job.InCluster() && in.mayBe("spark.master", "yarn"): // whose client reads MiB
			case isBare && n < minHeap:
				// Spark's memory manager and -Xmx both take it for bytes.
				unit := map[bool]string{true: "g", false: "m"}[n < 256]
				fail(heap, "without a unit this is read as bytes, and the JVM does not start", heap.to(heap.text()+unit))
			case bytes < minHeap:
				fail(heap, "Spark needs a heap of at least 450 MiB", heap.to("512m"))
			}
			if m := heapOption.FindStringSubmatch(options.Value); m != nil {
				fix := []Edit{options.replacing(m[0], "")}
				if _, err := launch.ParseBytes(m[1], 1); err == nil && !in.has(role+".memory") {
					fix = append(fix, Edit{Op: Set, Key: role + ".memory", Value: m[1]})
				}
				fail(options, "Spark refuses -Xmx here. The heap is "+role+".memory", fix...)
			}
		}
		perTask, _ := in.setting("spark.task.cpus").number()
		if cores, ok := in.setting("spark.executor.cores").number(); ok && perTask > cores {
			fail(in.setting("spark.task.cpus"), fmt.Sprintf("an executor has only %d cores, so no task can run", cores))
		}
		if offHeap := in.setting("spark.memory.offHeap.enabled"); offHeap.is("true") && !in.has("spark.memory.offHeap.size") {
			fail(offHeap, "this needs spark.memory.offHeap.size")
		}
		least, _ := in.setting("spark.dynamicAllocation.minExecutors").number()
		if most, ok := in.setting("spark.dynamicAllocation.maxExecutors").number(); ok && least > most && in.setting("spark.dynamicAllocation.enabled").is("true") {
			fail(in.setting("spark.dynamicAllocation.minExecutors"), "this is above spark.dynamicAllocation.maxExecutors")
		}
		if dynamic := in.setting("spark.dynamicAllocation.enabled"); dynamic.is("true") && in.losesShuffles() {
			fail(dynamic, "an executor that is given back would take its shuffle files with it. This needs spark.shuffle.service.enabled or spark.dynamicAllocation.shuffleTracking.enabled")
		}
		beat, timeout := in.setting("spark.executor.heartbeatInterval"), in.setting("spark.network.timeout")
		every, errBeat := launch.ParseDuration(cmp.Or(beat.Value, "10s"), time.Millisecond)
		limit, errLimit := launch.ParseDuration(cmp.Or(timeout.Value, "120s"), time.Second)
		if errBeat == nil && errLimit == nil && every >= limit && timeout.set() == in.has("spark.network.timeout") {
			fail(cmp.Or(beat, timeout), fmt.Sprintf("executors report every %s, which must be less than spark.network.timeout, %s", every, limit))
		}
		return findings, nil
	},
}

// losesShuffles reports whether nothing keeps an idle executor's shuffle files, on a master that has executors.
func (in Input) losesShuffles() bool {
	const tracking = "spark.dynamicAllocation.shuffleTracking.enabled"
	offByDefault := !in.has(tracking) && before(in.Spark.Version, "3.4") && in.Spark.Home != "" // whose defaults are known
	return (offByDefault || in.setting(tracking).is("false")) && !localMaster.MatchString(in.Job.Get("spark.master")) &&
		!in.mayBe("spark.shuffle.service.enabled", "true") && !in.has("spark.decommission.enabled") && !in.has("spark.shuffle.sort.io.plugin.class")
}

var localMaster = regexp.MustCompile(`^(local(\[|$)|$)`)

var queueFit = Rule{
	ID:     "queue-fit",
	Doc:    "A driver or an executor that, with its overhead, is too large for the YARN queue.",
	Source: "Spark, ResourceProfile.getResourcesForClusterManager and yarn.Client.verifyClusterResources",
	Run: func(in Input) ([]Finding, error) {
		if in.Queue.Container == (launch.Resources{}) && in.Queue.Max == (launch.Resources{}) {
			return nil, errors.New("the queue's size is not known")
		}
		containers, ok := in.containers()
		if !ok {
			return nil, errors.New("the job is not for YARN, or its sizes do not parse")
		}
		err := in.Queue.Holds(containers)
		if err == nil {
			return nil, nil
		}
		executor := in.setting("spark.executor.memory")
		f := Finding{Severity: Error, Key: "spark.executor.memory", Pos: executor.Pos, Message: "the job will never start a task: " + err.Error(),
			Evidence: fmt.Sprintf("an executor needs %s MiB, and the driver or application master %s MiB", thousands(containers.Executor.MiB), thousands(containers.Driver.MiB))}
		if heap := in.largestExecutor(); heap > 0 {
			f.Fix = []Edit{{Op: Set, Key: "spark.executor.memory", Value: fmt.Sprint(heap, "m")}}
		}
		return []Finding{f}, nil
	},
}

// withMaster takes a job that names no master to be for YARN.
func (in Input) withMaster() Input {
	if !in.has("spark.master") {
		in.Job.Set("spark.master", "yarn")
	}
	return in
}

// containers returns the job's, if it is for YARN or names no master.
func (in Input) containers() (launch.Containers, bool) {
	job := in.withMaster().Job
	containers, err := job.Containers()
	return containers, err == nil && job.Get("spark.master") == "yarn"
}

// largestExecutor returns the most MiB of heap, in steps of 128, with which the job fits
// its queue. It is zero if a smaller executor does not help.
func (in Input) largestExecutor() int64 {
	limit := min(cmp.Or(in.Queue.Container.MiB, 1<<22), cmp.Or(in.Queue.Max.MiB, 1<<22))
	steps := sort.Search(int(limit/128), func(step int) bool {
		trial := in
		trial.Job.Set("spark.executor.memory", fmt.Sprint(512+128*step, "m"))
		containers, _ := trial.containers()
		return in.Queue.Holds(containers) != nil
	})
	if steps == 0 {
		return 0
	}
	return int64(512 + 128*(steps-1))
}

var totalRequest = Rule{
	ID:     "total-request",
	Doc:    "What a job with a fixed number of executors asks YARN for in all. It is a warning if the queue cannot give that.",
	Source: "Spark, ResourceProfile.getResourcesForClusterManager",
	Run: func(in Input) ([]Finding, error) {
		instances := in.withMaster().setting("spark.executor.instances")
		n, fixed := instances.number()
		c, ok := in.containers()
		if !fixed || !ok || n <= 0 || n > 1e6 || strings.EqualFold(in.Job.Get("spark.dynamicAllocation.enabled"), "true") {
			return nil, nil
		}
		driver, executor := in.Queue.Round(c.Driver), in.Queue.Round(c.Executor)
		total := launch.Resources{MiB: driver.MiB + n*executor.MiB, Cores: driver.Cores + n*executor.Cores}
		message := fmt.Sprintf("with overhead, the job asks YARN for %s MiB and %s cores", thousands(total.MiB), thousands(total.Cores))
		if total.Fits(in.Queue.Max) || in.Queue.Holds(c) != nil {
			return []Finding{instances.finding(Info, message)}, nil
		}
		fit := executorsIn(in.Queue.Max, driver, executor)
		return []Finding{instances.finding(Warning, fmt.Sprintf("%s. The queue has %s, so only %d executors ever start", message, in.Queue.Max, fit), instances.to(fmt.Sprint(fit)))}, nil
	},
}

// executorsIn returns how many fit beside the driver. A zero in the limit is no limit.
func executorsIn(limit, driver, executor launch.Resources) int64 {
	return min((cmp.Or(limit.MiB, 1<<40)-driver.MiB)/max(executor.MiB, 1), (cmp.Or(limit.Cores, 1<<40)-driver.Cores)/max(executor.Cores, 1))
}
