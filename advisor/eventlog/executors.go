package eventlog

import (
	"cmp"
	"slices"
	"strings"
)

type executor struct {
	Executor
	added, removed int64
}

func (r *replay) executor(id []byte) *executor {
	e := r.executors[string(id)]
	if e == nil {
		e = &executor{Executor: Executor{ID: string(id)}}
		r.executors[e.ID] = e
	}
	return e
}

func (r *replay) executorAdded() {
	var (
		id        []byte
		host      string
		at, cores int64
	)
	for key := range r.fields {
		switch string(key) {
		case "Timestamp":
			at = r.stamp()
		case "Executor ID":
			id = r.bytes()
		case "Executor Info":
			for key := range r.fields {
				switch string(key) {
				case "Host":
					host = r.text()
				case "Total Cores":
					cores = r.int()
				}
			}
		}
	}
	e := r.executor(id)
	e.Host, e.Cores, e.added = host, cores, at
	r.reach(ExecutorsReady, at)
}

func (r *replay) executorRemoved() {
	var (
		id     []byte
		reason string
		at     int64
	)
	for key := range r.fields {
		switch string(key) {
		case "Timestamp":
			at = r.stamp()
		case "Executor ID":
			id = r.bytes()
		case "Removed Reason":
			reason = strings.TrimSpace(r.text())
		}
	}
	if e := r.executor(id); e.removed == 0 { // Spark may say it twice
		e.removed, e.Removed = at, reason
	}
}

func (r *replay) executorMetrics() {
	var (
		id   []byte
		heap int64
	)
	for key := range r.fields {
		switch string(key) {
		case "Executor ID":
			id = r.bytes()
		case "Executor Metrics":
			heap = r.intAt("JVMHeapMemory")
		}
	}
	if e := r.executors[string(id)]; e != nil { // and not a driver that runs no task
		e.PeakHeap = max(e.PeakHeap, heap)
	}
}

func (r *replay) closeExecutors(end int64) (all []Executor) {
	for _, e := range r.executors {
		if e.added > 0 {
			e.Lifetime = between(e.added, min(cmp.Or(e.removed, end), end))
		}
		if e.added > 0 || e.Tasks.Ended() > 0 {
			all = append(all, e.Executor)
		}
	}
	slices.SortFunc(all, func(a, b Executor) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return all
}
