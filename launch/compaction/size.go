package compaction

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/slipway/slipway/launch"
)

// A sizing is what one job may ask of its cluster.
type sizing struct {
	conf             map[string]string // nil unless it is for YARN
	executors, cores int64             // at most, and of each
	warnings         []string
}

var localThreads = regexp.MustCompile(`^local(?:\[(\d+|\*))?`)

// size fits the job into its share of the queue. It keeps the job's own executors if they fit.
func (c *Compactor) size() (sizing, error) {
	job, queue := c.cfg.Job, c.cfg.Queue
	number := func(key string, byDefault int64) int64 {
		n, _ := strconv.ParseInt(job.Get(key), 10, 64)
		return cmp.Or(max(n, 0), byDefault)
	}
	master := job.Get("spark.master")
	switch m := localThreads.FindStringSubmatch(cmp.Or(master, "local[*]")); {
	case master == "yarn" || master == "" && queue != launch.Queue{}:
	case m != nil:
		threads, _ := strconv.ParseInt(m[1], 10, 64)
		return sizing{executors: 1, cores: max(threads, map[string]int64{"*": int64(runtime.NumCPU())}[m[1]], 1)}, nil
	default:
		return sizing{executors: 1, cores: number("spark.cores.max", number("spark.executor.instances", 2)*number("spark.executor.cores", 1))}, nil
	}

	s := sizing{conf: map[string]string{"spark.master": "yarn", "spark.dynamicAllocation.enabled": "false"}}
	if queue.Name != "" {
		s.conf["spark.yarn.queue"] = queue.Name
	}
	share := func(all int64) int64 { return max(all/int64(c.cfg.Concurrency), min(all, 1)) }
	queue.Max = launch.Resources{MiB: share(queue.Max.MiB), Cores: share(queue.Max.Cores)}
	heap, err := launch.ParseBytes(cmp.Or(job.Get("spark.executor.memory"), "4g"), 1<<20)
	if err != nil {
		return s, fmt.Errorf("spark.executor.memory: %w", err)
	}
	const minHeap, heapPerCore = 512, 1024
	var containers launch.Containers
	for mib, cores := heap>>20, number("spark.executor.cores", 2); ; {
		s.conf["spark.executor.memory"], s.conf["spark.executor.cores"] = fmt.Sprint(mib, "m"), fmt.Sprint(cores)
		if containers, err = with(job, s.conf).Containers(); err != nil {
			return s, err
		}
		cpuOnly := launch.Queue{Container: launch.Resources{Cores: queue.Container.Cores}, Max: launch.Resources{Cores: queue.Max.Cores}}
		if err = queue.Holds(containers); err == nil {
			break
		}
		switch {
		case cpuOnly.Holds(containers) != nil && cores > 1:
			cores--
		case mib > minHeap:
			mib = max(min(mib-128, mib*15/16), minHeap)
			cores = max(min(cores, mib/heapPerCore), 1)
		default:
			return s, fmt.Errorf("no job fits the queue, taken at its share of 1/%d for each: %w", c.cfg.Concurrency, err)
		}
	}
	driver, executor := queue.Round(containers.Driver), queue.Round(containers.Executor)
	s.cores, s.executors = max(executor.Cores, 1), number("spark.executor.instances", 1<<20)
	if queue.Max.MiB == 0 {
		s.executors = number("spark.executor.instances", 4)
		s.warnings = []string{fmt.Sprintf("the queue's size is not known, so each job takes up to %d executors", s.executors)}
	} else {
		s.executors = min(s.executors, (queue.Max.MiB-driver.MiB)/executor.MiB)
	}
	if queue.Max.Cores > 0 {
		s.executors = min(s.executors, (queue.Max.Cores-driver.Cores)/s.cores)
	}
	return s, nil
}

// apply gives a piece its resources, and returns the cores that it can keep busy.
func (s sizing) apply(p *Piece) (cores int64) {
	tasks := max(p.FilesAfter, 1) // one writes each file
	executors := min(s.executors, (tasks+s.cores-1)/s.cores)
	if maps.Copy(p.Conf, s.conf); s.conf != nil {
		p.Conf["spark.executor.instances"] = fmt.Sprint(executors)
	}
	return min(executors*s.cores, tasks)
}

// estimate is a cautious guess, which measured runs correct.
func estimate(p Piece, cores int64) time.Duration {
	const (
		start          = 45 * time.Second
		perFile        = 20 * time.Millisecond
		perPartition   = 500 * time.Millisecond
		bytesPerSecond = 8 << 20
	)
	work := time.Duration(p.Files)*perFile + time.Duration(len(p.Partitions))*perPartition + time.Duration(float64(p.Bytes)/bytesPerSecond*float64(time.Second))
	return start + work/time.Duration(cores)
}
