package compaction

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Sample is the share of a cluster's CPU and memory that was in use, each from 0 to 1.
type Sample struct {
	At     time.Time `json:"at"`
	CPU    float64   `json:"cpu"`
	Memory float64   `json:"memory"`
}

// isShare allows a little more than all, which an overcommitted cluster reports, and a rounding error below none.
func isShare(x float64) bool { return x > -0.01 && x <= 1.5 }

const (
	// slot divides every time zone's offset.
	slot        = 5 * time.Minute
	slotsPerDay = int(24 * time.Hour / slot)
	week        = 7 * 24 * time.Hour
)

// A profile is the load to expect at each time on a wall clock, by the weekday if the history covers a week.
type profile struct {
	weekly, daily map[int]Sample
	newest        time.Time
}

func slotsOf(at time.Time) (ofWeek, ofDay int) {
	hour, minute, _ := at.Clock()
	ofDay = (60*hour + minute) / int(slot/time.Minute)
	return int(at.Weekday())*slotsPerDay + ofDay, ofDay
}

func newProfile(history []Sample, zone *time.Location) (profile, error) {
	history = slices.SortedFunc(slices.Values(history), func(a, b Sample) int { return a.At.Compare(b.At) })
	var gaps []time.Duration
	for i, s := range history {
		if !isShare(s.CPU) || !isShare(s.Memory) || s.At.IsZero() {
			return profile{}, fmt.Errorf("the load at %s is %v and %v, and must be shares from 0 to 1", s.At.Format(time.RFC3339), s.CPU, s.Memory)
		}
		if i > 0 && s.At.After(history[i-1].At) {
			gaps = append(gaps, s.At.Sub(history[i-1].At))
		}
	}
	if gaps == nil {
		return profile{}, errors.New("the history of the load needs samples of at least two times")
	}
	slices.Sort(gaps)
	step := min(gaps[len(gaps)/2], time.Hour)

	// A sample stands for the time until the next is due.
	weekly, daily := map[int][]Sample{}, map[int][]Sample{}
	for _, s := range history {
		first := s.At.Truncate(slot)
		for at := first; at.Equal(first) || at.Before(first.Add(step)); at = at.Add(slot) {
			ofWeek, ofDay := slotsOf(at.In(zone))
			weekly[ofWeek], daily[ofDay] = append(weekly[ofWeek], s), append(daily[ofDay], s)
		}
	}
	p := profile{daily: usualPeaks(daily), newest: history[len(history)-1].At}
	if p.newest.Sub(history[0].At)+step >= week-time.Hour {
		p.weekly = usualPeaks(weekly)
	}
	return p, nil
}

// usualPeaks returns each slot's 90th percentile, so that a rare spike does not rule it out.
func usualPeaks(slots map[int][]Sample) map[int]Sample {
	peaks := make(map[int]Sample, len(slots))
	for i, samples := range slots {
		cpu, memory := make([]float64, len(samples)), make([]float64, len(samples))
		for k, s := range samples {
			cpu[k], memory[k] = s.CPU, s.Memory
		}
		slices.Sort(cpu)
		slices.Sort(memory)
		rank := (9*len(samples)+9)/10 - 1
		peaks[i] = Sample{CPU: cpu[rank], Memory: memory[rank]}
	}
	return peaks
}

// expect returns the load at a time in the profile's zone, if the history has any for it.
func (p profile) expect(at time.Time) (Sample, bool) {
	ofWeek, ofDay := slotsOf(at)
	s, ok := p.weekly[ofWeek]
	if !ok {
		s, ok = p.daily[ofDay]
	}
	s.At = at
	return s, ok
}

// hourly returns the peak of each hour that begins between two times.
func (p profile) hourly(from, to time.Time) (hours []Sample) {
	for hour := from.Truncate(slot).Add(-time.Duration(from.Minute()/5) * slot); hour.Before(to); hour = hour.Add(time.Hour) {
		peak, known := Sample{At: hour}, false
		for at := hour; at.Before(hour.Add(time.Hour)); at = at.Add(slot) {
			s, ok := p.expect(at)
			peak.CPU, peak.Memory, known = max(peak.CPU, s.CPU), max(peak.Memory, s.Memory), known || ok
		}
		if known {
			hours = append(hours, peak)
		}
	}
	return hours
}
