package catalog

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Step is a part of the work of [Catalog.Load] and [Table.Health].
type Step int

// Load takes the first two steps, and Health the others.
const (
	// Connect is dialling the catalog's server and logging in to it.
	Connect Step = iota

	// TableMetadata is asking the catalog for the table, and reading Iceberg's
	// metadata file, Hudi's timeline, or the end of Delta's log.
	TableMetadata

	// ManifestList is reading Iceberg's manifest list, Hudi's commits, or Delta's
	// commits since the checkpoint.
	ManifestList

	// Manifests is reading Iceberg's manifests or Delta's checkpoint, or listing
	// Hudi's partitions.
	Manifests
)

// Timings is the time that was spent in each [Step]. They do not overlap.
type Timings struct {
	Connect       time.Duration `json:"connect_ns"`
	TableMetadata time.Duration `json:"table_metadata_ns"`
	ManifestList  time.Duration `json:"manifest_list_ns"`
	Manifests     time.Duration `json:"manifests_ns"`
}

// A Trace times the calls that are made with its context. It also times those
// that fail, and so shows where a load hung.
type Trace struct {
	mu    sync.Mutex
	spent [Manifests + 1]time.Duration
	open  []*Step // the last one is being charged
	since time.Time
}

type traceKey struct{}

// WithTrace returns a new Trace, and the context that feeds it.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	t := new(Trace)
	return context.WithValue(ctx, traceKey{}, t), t
}

// Timings returns the times so far.
func (t *Trace) Timings() Timings {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charge()
	return Timings{t.spent[Connect], t.spent[TableMetadata], t.spent[ManifestList], t.spent[Manifests]}
}

// Begin is for adapters. It charges the time until end is called to this step of
// the context's [Trace], except while a step that began later is under way.
func (s Step) Begin(ctx context.Context) (end func()) {
	t, ok := ctx.Value(traceKey{}).(*Trace)
	if !ok {
		return func() {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charge()
	t.open = append(t.open, &s)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.charge()
		t.open = slices.DeleteFunc(t.open, func(open *Step) bool { return open == &s })
	}
}

func (t *Trace) charge() {
	now := time.Now()
	if n := len(t.open); n > 0 {
		t.spent[*t.open[n-1]] += now.Sub(t.since)
	}
	t.since = now
}
