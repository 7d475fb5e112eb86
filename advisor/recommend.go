package advisor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/launch"
)

// A Recommendation is a setting to start from.
type Recommendation struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
}

// Recommend returns a starting configuration for a job in cluster mode on YARN that scans
// Input.Tables, on Input.Spark, within Input.Queue. It does not look at the job. The
// standard rules find no error and no warning in it.
//
// It leaves out what only the caller knows, such as an Iceberg catalog's address.
func Recommend(in Input) ([]Recommendation, error) {
	if line(in.Spark.Version) == "" {
		return nil, fmt.Errorf("advisor: recommend: %w", errNoSpark)
	}
	r := recommender{in: Input{Spark: in.Spark, Tables: in.Tables, Queue: in.Queue}}
	r.set("spark.master", "yarn", "the sizes below are for YARN")
	r.set("spark.submit.deployMode", "cluster", "the driver then counts against the queue, and outlives the host that submits it")
	if err := errors.Join(r.formats(), r.resources()); err != nil {
		return nil, fmt.Errorf("advisor: recommend: %w", err)
	}
	if before(in.Spark.Version, "3.2") && !before(in.Spark.Version, "3") {
		r.set("spark.sql.adaptive.enabled", "true", "before Spark 3.2 it is off")
	}
	return r.all, nil
}

type recommender struct {
	in  Input // whose Job has the settings so far
	all []Recommendation
}

func (r *recommender) set(key, text, reason string, args ...any) {
	r.in.Job.Set(key, text)
	r.all = slices.DeleteFunc(r.all, func(old Recommendation) bool { return old.Key == key })
	r.all = append(r.all, Recommendation{key, text, fmt.Sprintf(reason, args...)})
}

func (r *recommender) add(key, item, reason string, args ...any) {
	if old := r.in.Job.Get(key); old != "" {
		item = old + "," + item
	}
	r.set(key, item, reason, args...)
}

func (r *recommender) formats() error {
	for _, f := range []struct {
		format             catalog.Format
		extension, catalog string
	}{{catalog.Iceberg, icebergExtension, ""}, {catalog.Hudi, hudiExtension, hudiCatalog}, {catalog.Delta, deltaExtension, deltaCatalog}} {
		if !slices.ContainsFunc(r.in.Tables, func(t catalog.Health) bool { return t.Format == f.format }) {
			continue
		}
		if name := string(f.format); r.in.versionOf(name) == "" {
			right := coordinate(name, "", "", r.in.Spark)
			if right == "" {
				return fmt.Errorf("no release of %s is known to run on Spark %s", titles[name], r.in.Spark.Version)
			}
			r.add("spark.jars.packages", right, "the newest known for Spark %s, of each format that the installation lacks", r.in.Spark.Version)
		}
		r.add(extensionsKey, f.extension, "each format's SQL needs its extension")
		if f.catalog != "" {
			r.set(sessionKey, f.catalog, "%s needs to wrap Spark's own catalog", titles[string(f.format)])
		}
		if f.format == catalog.Hudi {
			r.set("spark.serializer", kryo, "Hudi writes with Kryo")
		}
	}
	return nil
}

// split is how much of a table Spark gives a task by default.
const split = 128 << 20

func (r *recommender) resources() error {
	var bytes, tasks int64
	for _, t := range r.in.Tables {
		// Small files are packed together, each at a cost of 4 MiB for opening it.
		bytes, tasks = bytes+t.Bytes, tasks+(t.Bytes+t.LogBytes+4<<20*t.Files)/split+1
	}
	queue, planning := r.in.Queue, planningBytes(r.in.Tables)
	cores := min(4, cmp.Or(queue.Container.Cores, 4), max(cmp.Or(queue.Max.Cores, 5)-1, 1), max(tasks, 1))
	r.set("spark.executor.cores", fmt.Sprint(cores), "up to four tasks share an executor's memory and its broadcasts")

	// Where the queue is tight, the driver leaves half of it to the executors.
	room := min(cmp.Or(queue.Container.MiB, 1<<22), cmp.Or(queue.Max.MiB, 1<<22)/2)
	driver := max(min(2048+2*planning>>20, min(room-384, room*10/11))/128*128, 512)
	r.set("spark.driver.memory", fmt.Sprint(driver, "m"), "2 GiB, and twice an estimated %d MiB to plan a scan of all files, as far as the queue allows", planning>>20)
	heap := min(2048*cores, r.in.largestExecutor())
	if heap == 0 {
		return errors.New("the queue cannot hold even the smallest driver and executor")
	}
	r.set("spark.executor.memory", fmt.Sprint(heap, "m"), "2 GiB for each core, as far as the queue allows with the overhead")

	c, _ := r.in.containers()
	executors := max(min((tasks+3*cores-1)/(3*cores), executorsIn(queue.Max, queue.Round(c.Driver), queue.Round(c.Executor))), 1)
	if queue.Max == (launch.Resources{}) {
		executors = min(executors, 20)
	}
	r.set("spark.executor.instances", fmt.Sprint(executors), "about three waves for the scan's %s tasks, as far as the queue allows, or at most 20 if that is not known", thousands(tasks))
	if partitions := min(bytes/split, 20_000); partitions > 200 {
		r.set("spark.sql.shuffle.partitions", fmt.Sprint(partitions), "128 MiB each if all the data is shuffled; adaptive execution merges those that are smaller")
	}
	return nil
}
