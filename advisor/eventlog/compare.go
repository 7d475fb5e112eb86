package eventlog

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// A Comparison sets two runs side by side. Less is better in each figure.
type Comparison struct {
	Seconds          Change `json:"seconds"`
	FirstTaskSeconds Change `json:"first_task_seconds"`
	CoreHours        Change `json:"core_hours"`

	// HeapGiBHours is what the executors held, without their overhead. PeakHeapMiB is what
	// one of them used at most, or 0 if Spark took no sample.
	HeapGiBHours Change `json:"heap_gib_hours"`
	PeakHeapMiB  Change `json:"peak_heap_mib"`

	// Caveats say why the difference may not be due to a tuning.
	Caveats []string `json:"caveats,omitempty"`
}

// A Change is a figure of two runs.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Compare compares a run after a tuning with one before it.
func Compare(before, after *Run) Comparison {
	of := func(figure func(*Run) float64) Change { return Change{figure(before), figure(after)} }
	c := Comparison{
		Seconds:          of(func(r *Run) float64 { return r.Duration.Seconds() }),
		FirstTaskSeconds: of(func(r *Run) float64 { return r.TimeToFirstTask.Seconds() }),
		CoreHours:        of(func(r *Run) float64 { return r.CoreTime().Hours() }),
		PeakHeapMiB:      of(func(r *Run) float64 { return float64(r.PeakHeap()) / (1 << 20) }),
		HeapGiBHours: of(func(r *Run) (sum float64) {
			for _, e := range r.Executors {
				sum += e.Lifetime.Hours() * float64(r.Heap) / (1 << 30)
			}
			return sum
		}),
	}
	for i, r := range []*Run{before, after} {
		switch which := []string{"the run before", "the run after"}[i]; {
		case !r.Finished:
			c.Caveats = append(c.Caveats, which+" has not finished")
		case r.Failure != "":
			c.Caveats = append(c.Caveats, which+" failed")
		case r.Compacted:
			c.Caveats = append(c.Caveats, "the log of "+which+" is compacted")
		}
	}
	if a, b := before.InputBytes, after.InputBytes; 10*max(a, b) > 11*min(a, b) && max(a, b) > 1<<20 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("the runs read different amounts: %.1f MiB, and then %.1f MiB", float64(a)/(1<<20), float64(b)/(1<<20)))
	}
	return c
}

// String returns a table for people.
func (c Comparison) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\tbefore\tafter\tchange")
	row := func(name, format string, f Change) {
		show := func(figure float64) string {
			if figure == 0 {
				return "-"
			}
			return fmt.Sprintf(format, figure)
		}
		change := "-"
		if f.Before > 0 && f.After > 0 {
			change = fmt.Sprintf("%+.0f%%", 100*(f.After/f.Before-1))
		}
		fmt.Fprintf(table, "\n%s\t%s\t%s\t%s", name, show(f.Before), show(f.After), change)
	}
	row("time", "%.1f s", c.Seconds)
	row("to first task", "%.1f s", c.FirstTaskSeconds)
	row("core-hours", "%.4f", c.CoreHours)
	row("heap held", "%.4f GiB-hours", c.HeapGiBHours)
	row("peak heap", "%.0f MiB", c.PeakHeapMiB)
	_ = table.Flush()
	for _, caveat := range c.Caveats {
		out.WriteString("\nnote: " + caveat)
	}
	return out.String()
}
