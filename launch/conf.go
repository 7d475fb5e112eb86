package launch

import (
	"maps"
	"slices"
	"strings"
)

// Lookup returns the setting that decides a property, by Spark's precedence: a
// flag such as --executor-memory, then the last --conf, then Defaults.
//
// Like Spark, it passes over a flag that the job's master ignores, and lets the
// later of a flag and a --conf decide the driver's memory, class path, library
// path and Java options.
func (j Job) Lookup(key string) (Setting, bool) {
	s, ok := j.decide(func(s Setting) bool { return s.Key == key })[key]
	return s, ok
}

// decide returns the setting that decides each of the wanted properties.
func (j Job) decide(wanted func(Setting) bool) map[string]Setting {
	best := map[string]Setting{}
	for _, settings := range [][]Setting{j.Defaults, j.Settings} {
		for _, s := range settings {
			if wanted(s) && j.rank(s) >= max(j.rank(best[s.Key]), 1) {
				best[s.Key] = s
			}
		}
	}
	return best
}

func (j Job) rank(s Setting) int {
	switch f := flags[s.Flag]; {
	case !strings.HasPrefix(s.Key, "spark."):
		return 0
	case s.Flag == "":
		return 1
	case s.Flag == "--conf" || f.asConf:
		return 2
	case f.appliesTo(j):
		return 3
	}
	return 0
}

// Get returns a property's value, or "" if it is not set.
func (j Job) Get(key string) string {
	s, _ := j.Lookup(key)
	return s.Value
}

// Effective returns the setting that decides each property, ordered by key.
// It leaves out the keys that Spark drops, which do not begin with "spark.".
func (j Job) Effective() []Setting {
	best := j.decide(func(Setting) bool { return true })
	return slices.SortedFunc(maps.Values(best), func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
}

// Conf returns the properties that Spark will see.
func (j Job) Conf() map[string]string {
	conf := map[string]string{}
	for _, s := range j.Effective() {
		conf[s.Key] = s.Value
	}
	return conf
}

// Set gives a property a value. An option that decided it keeps its place and
// its flag.
func (j *Job) Set(key, value string) {
	s, ok := j.Lookup(key)
	at := slices.Index(j.Settings, s)
	if !ok || at < 0 || flags[s.Flag].bare {
		s, at = Setting{Flag: "--conf", Key: key}, len(j.Settings)
	}
	s.Value = value
	j.Settings = slices.Concat(without(j.Settings[:at], key), []Setting{s}, without(j.Settings[at:], key))
}

// Unset removes the options that set a property. Defaults may still set it.
func (j *Job) Unset(key string) { j.Settings = without(j.Settings, key) }

func without(settings []Setting, key string) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return s.Key == key })
}
