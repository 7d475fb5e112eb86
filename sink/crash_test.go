package sink_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/sink"
)

// crashAtNextCommit kills the engine before it answers the next insert. With a
// pattern, it also removes the matching part, which leaves on disk what a kill
// between the write to the log and the part's rename leaves.
func (r *rig) crashAtNextCommit(t *testing.T, table, part string) {
	t.Helper()
	dir := r.query(t, "SELECT data_paths[1] FROM system.tables WHERE database = 'app' AND name = '"+table+"'")
	r.relays[0].DropAck(func() {
		r.engines[0].Kill()
		var err error
		if part != "" {
			if parts, _ := filepath.Glob(filepath.Join(dir, part)); len(parts) == 1 {
				err = os.RemoveAll(parts[0])
			} else {
				t.Errorf("%s matches %q", part, parts)
			}
		}
		if err = errors.Join(err, r.engines[0].Restart(t.Context())); err != nil {
			t.Error(err)
		}
	})
}

func TestTokenWithoutRowsAfterACrashLosesNothing(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol chtest.Protocol) {
		r := single(t, protocol, "CREATE TABLE events (id UInt64, note LowCardinality(String), side UInt8 MATERIALIZED id % 3, "+
			"loaded DateTime DEFAULT now()) ENGINE = MergeTree PARTITION BY side ORDER BY id"+window)
		s := open[event](t, r.config("events"))
		for i, part := range []string{"1_*", ""} {
			r.crashAtNextCommit(t, "events", part)
			store(t, s, events(30*i, 30)...)
			wantOnce(t, r.engines[0], 30*(i+1))
		}
	})
}

func TestCrashWhoseRowsCannotBeFoundIsUnknown(t *testing.T) {
	t.Parallel()
	const columns = " (id UInt64, note String) "
	for name, c := range map[string]struct {
		tables     []string
		user, part string
		says       string
	}{
		"a view":                      {[]string{createEvents, "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY id" + window + " AS SELECT id FROM events"}, "", "", "restarted"},
		"an engine that changes rows": {[]string{"CREATE TABLE events" + columns + "ENGINE = ReplacingMergeTree ORDER BY id" + window}, "", "all_*", "restarted"},
		"no grant to look":            {[]string{createEvents}, "granted@", "", "GRANT SELECT ON app.events"},
	} {
		t.Run(name, func(t *testing.T) {
			r := single(t, chtest.Native, c.tables...)
			cfg := r.config("events")
			cfg.DSN = r.site.DSN(c.user + hostName)
			s := open[event](t, cfg)
			r.crashAtNextCommit(t, "events", c.part)
			must(t, s.Write(t.Context(), events(0, 5)...))
			wantText(t, s.Flush(t.Context()), c.says)
			if got, want := undelivered(s), map[sink.Outcome]int{sink.Unknown: 5}; !maps.Equal(got, want) {
				t.Errorf("got back %v, want %v", got, want)
			}
		})
	}
}
