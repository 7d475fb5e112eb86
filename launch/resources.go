package launch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Resources are an amount of memory and cores.
type Resources struct {
	MiB   int64 `json:"mib"`
	Cores int64 `json:"cores"`
}

func (r Resources) String() string {
	switch r.Cores {
	case 0:
		return fmt.Sprint(r.MiB, " MiB")
	case 1:
		return fmt.Sprint(r.MiB, " MiB and 1 core")
	}
	return fmt.Sprint(r.MiB, " MiB and ", r.Cores, " cores")
}

// Fits reports whether r is within a limit. A zero in the limit is no limit.
func (r Resources) Fits(limit Resources) bool {
	return (limit.MiB == 0 || r.MiB <= limit.MiB) && (limit.Cores == 0 || r.Cores <= limit.Cores)
}

// Containers are what a job asks a cluster for, overhead included.
type Containers struct {
	// Driver is the driver's. In client mode on YARN it is the application master's.
	Driver   Resources
	Executor Resources
}

// Containers returns the sizes that Spark will ask YARN or Kubernetes for. The error
// names each setting that Spark would reject.
func (j Job) Containers() (Containers, error) {
	r, driver, heap := resourceReader{job: j}, "spark.driver", int64(1024)
	if j.Get("spark.master") == yarn && !j.InCluster() {
		driver, heap = "spark.yarn.am", 512
	}
	c := Containers{Driver: r.container(driver, heap), Executor: r.container("spark.executor", 1024)}
	if strings.EqualFold(j.Get("spark.memory.offHeap.enabled"), "true") {
		c.Executor.MiB += r.mib("spark.memory.offHeap.size", 1, 0)
	}
	if j.isPython() {
		c.Executor.MiB += r.mib("spark.executor.pyspark.memory", 1<<20, 0)
	}
	return c, errors.Join(r.errs...)
}

func (j Job) isPython() bool { return strings.HasSuffix(j.App, ".py") }

type resourceReader struct {
	job  Job
	errs []error
}

func (r *resourceReader) container(role string, defaultHeap int64) Resources {
	heap, factor, overhead := r.mib(role+".memory", 1<<20, defaultHeap), 0.1, role+".memoryOverhead"
	if strings.HasPrefix(r.job.Get("spark.master"), kubernetes) && r.job.isPython() {
		factor = 0.4
	}
	factor = read(r, role+".memoryOverheadFactor", factor, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
	if old := strings.Replace(overhead, "spark.", "spark.yarn.", 1); r.job.Get(overhead) == "" && r.job.Get(old) != "" {
		overhead = old // Spark still heeds it
	}
	return Resources{
		MiB:   heap + r.mib(overhead, 1<<20, max(int64(factor*float64(heap)), r.mib(role+".minMemoryOverhead", 1<<20, 384))),
		Cores: read(r, role+".cores", 1, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 32) }),
	}
}

func (r *resourceReader) mib(key string, unit, fallback int64) int64 {
	return read(r, key, fallback<<20, func(text string) (int64, error) { return ParseBytes(text, unit) }) >> 20
}

func read[T any](r *resourceReader, key string, fallback T, parse func(string) (T, error)) T {
	s, ok := r.job.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := parse(strings.TrimSpace(s.Value))
	if number, ok := errors.AsType[*strconv.NumError](err); ok {
		err = fmt.Errorf("%q is not a valid number", number.Num)
	}
	if err != nil {
		r.errs = append(r.errs, s.Pos.errorf("%s: %w", key, err))
		return fallback
	}
	return value
}
