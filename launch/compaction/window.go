package compaction

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Window is when a plan's jobs may run. A zero End is no end.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`

	// CPU and Memory are the most load that the history lets expect in it.
	CPU    float64 `json:"cpu,omitzero"`
	Memory float64 `json:"memory,omitzero"`
}

const clockFormat = "Mon 2 Jan 15:04 MST"

func (w Window) String() string {
	if w.End.IsZero() {
		return "from " + w.Start.Format(clockFormat)
	}
	return w.Start.Format(clockFormat) + " to " + w.End.Format(clockFormat)
}

const forever = time.Duration(1 << 62)

func (w Window) length() time.Duration {
	if w.End.IsZero() {
		return forever
	}
	return w.End.Sub(w.Start)
}

// quiet returns the stretches between two times in which the load stays under a limit. It
// steps through real time and reads the wall clock at each step, so a night that is an hour
// shorter or longer is just that. A time that the history does not cover is not quiet.
func (p profile) quiet(from, to time.Time, limit float64) (stretches []Window) {
	open := false
	for at := from; at.Before(to); at = at.Truncate(slot).Add(slot) {
		s, known := p.expect(at)
		if !known || s.CPU >= limit || s.Memory >= limit {
			open = false
			continue
		}
		if !open {
			stretches, open = append(stretches, Window{Start: at}), true
		}
		w := &stretches[len(stretches)-1]
		if w.End, w.CPU, w.Memory = at.Truncate(slot).Add(slot), max(w.CPU, s.CPU), max(w.Memory, s.Memory); w.End.After(to) {
			w.End = to
		}
	}
	return stretches
}

// choose returns the first window that holds all the pieces, or else the first that is about as long as
// any. The very longest would never be one that has just opened, so each new plan would wait another day.
func (c *Compactor) choose(windows []Window, pieces []Piece, need time.Duration) Window {
	best := slices.MaxFunc(windows, func(a, b Window) int { return cmp.Compare(min(a.length(), need), min(b.length(), need)) })
	if best.length() >= need {
		return best
	}
	for _, w := range windows {
		if w.length() >= best.length()/10*9 {
			if kept, _ := c.fit(pieces, w.length()); len(kept) > 0 {
				return w
			}
		}
	}
	return best
}

// place gives the plan its window, and the pieces that fit that.
func (c *Compactor) place(plan *Plan, r Request) error {
	all := plan.Pieces
	_, need := c.fit(all, forever)
	end := r.Now.Add(week + 24*time.Hour) // after which the profile repeats
	if r.Deadline = r.Deadline.In(r.Location); !r.Deadline.IsZero() && r.Deadline.Before(end) {
		end = r.Deadline
	}
	windows, load := []Window{{Start: r.Now, End: r.Deadline}}, profile{}
	if len(r.History) > 0 {
		var err error
		if load, err = newProfile(r.History, r.Location); err != nil {
			*plan = Plan{}
			return err
		}
		if windows = load.quiet(r.Now, end, c.cfg.MaxLoad); r.Now.Sub(load.newest) > week {
			plan.Warnings = append(plan.Warnings, "the history of the load ends on "+load.newest.Format(time.DateOnly))
		}
	}

	plan.Pieces = []Piece{}
	if len(windows) > 0 {
		plan.Window = c.choose(windows, all, need)
		plan.Pieces, plan.Estimate = c.fit(all, plan.Window.length())
	}
	plan.Load = load.hourly(r.Now, r.Now.Add(max(24*time.Hour, plan.Window.Start.Add(plan.Estimate).Sub(r.Now))))
	if len(plan.Pieces) == len(all) {
		return nil
	}

	shortfall := fmt.Sprintf("the work takes %s, and the load is never under %.0f%% before the deadline", need, 100*c.cfg.MaxLoad)
	if !r.Deadline.IsZero() && !r.Deadline.After(r.Now) {
		shortfall = "the deadline has passed"
	} else if len(windows) > 0 {
		shortfall = fmt.Sprintf("the work takes %s, and the best window has %s (%s)", need, plan.Window.length().Round(time.Second), plan.Window)
	}
	if shortfall += c.alternatives(load, r, end, need); len(plan.Pieces) == 0 {
		plan.Window = Window{}
		return fmt.Errorf("%w: %s", ErrNoWindow, shortfall)
	}
	plan.Warnings = append(plan.Warnings, fmt.Sprintf("%d of %d jobs are left for another time: %s", len(all)-len(plan.Pieces), len(all), shortfall))
	return nil
}

// alternatives says what would hold all the work.
func (c *Compactor) alternatives(load profile, r Request, end time.Time, need time.Duration) (text string) {
	if load.daily == nil {
		return ". It would fit a deadline of " + r.Now.Add(need+time.Minute).Format(clockFormat)
	}
	first := func(to time.Time, limit float64) (Window, bool) {
		for _, w := range load.quiet(r.Now, to, limit) {
			if w.length() >= need {
				return w, true
			}
		}
		return Window{}, false
	}
	if w, ok := first(r.Now.Add(week+24*time.Hour), c.cfg.MaxLoad); ok {
		text += ". With a later deadline it would fit " + w.String()
	}
	for percent := int(c.cfg.MaxLoad*20)*5 + 5; percent <= 100; percent += 5 {
		if w, ok := first(end, float64(percent)/100); ok {
			return text + fmt.Sprintf(". With a limit of %d%% it would fit %s", percent, w)
		}
	}
	return cmp.Or(text, ". Smaller jobs or a budget would spread it over several windows")
}

// fit plays a run through, and returns the pieces that end within a limit, and when the last does.
func (c *Compactor) fit(pieces []Piece, limit time.Duration) (kept []Piece, end time.Duration) {
	kept = []Piece{}
	workers, lanes, tables := make([]time.Duration, c.cfg.Concurrency), map[string]time.Duration{}, map[string]time.Duration{}
	for _, p := range pieces {
		worker := slices.Index(workers, slices.Min(workers))
		start := max(workers[worker], lanes[p.Lane])
		if p.Kind == Manifests {
			start = max(start, tables[p.Table])
		}
		if start+p.Estimate > limit {
			continue
		}
		workers[worker] = start + p.Estimate
		if p.Lane != "" {
			lanes[p.Lane] = workers[worker]
		}
		kept, end, tables[p.Table] = append(kept, p), max(end, workers[worker]), max(tables[p.Table], workers[worker])
	}
	return kept, end
}
