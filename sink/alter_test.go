package sink_test

import (
	"maps"
	"testing"

	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/sink"
)

func TestColumnThatNarrowsUnderTheSinkAltersNoValue(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol chtest.Protocol) {
		type row struct{ V any }
		r := single(t, protocol)
		for _, c := range []struct {
			from, to string
			value    any
		}{{"UInt32", "UInt8", 300}, {"Decimal(9, 3)", "Decimal(9, 2)", "1.239"}, {"Nullable(String)", "String DEFAULT 'd'", nil}} {
			r.query(t, "CREATE OR REPLACE TABLE t (v "+c.from+") ENGINE = MergeTree ORDER BY ()"+window)
			s := open[row](t, r.config("t"))
			must(t, s.Write(t.Context(), row{c.value}))
			r.query(t, "ALTER TABLE t MODIFY COLUMN v "+c.to)
			err := s.Close(t.Context())
			if got := r.query(t, "SELECT count() FROM t"); got != "0" || undelivered(s)[sink.NotWritten] != 1 {
				t.Errorf("%s to %s: %s rows, and the error %v", c.from, c.to, got, err)
			}
		}
	})
}

func TestChangeToTheTableWhileInDoubtIsUnknown(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change  string
		restart bool
	}{
		"another partition":    {"MODIFY COLUMN side UInt8 DEFAULT 2", false},
		"deleted, and a crash": {"DELETE WHERE 1 SETTINGS mutations_sync = 1", true},
		"updated, and a crash": {"UPDATE note = 'u' WHERE 1 SETTINGS mutations_sync = 1", true},
	} {
		r := single(t, chtest.Native, "CREATE TABLE events (id UInt64, note String, side UInt8 DEFAULT 1) ENGINE = MergeTree PARTITION BY side ORDER BY id"+window)
		s := open[event](t, r.config("events"))
		r.relays[0].DropAck(func() {
			_, err := r.engines[0].Query(t.Context(), "ALTER TABLE events "+c.change)
			if err == nil && c.restart {
				err = r.engines[0].Restart(t.Context())
			}
			if err != nil {
				t.Error(err)
			}
		})
		must(t, s.Write(t.Context(), events(0, 10)...))
		err := s.Flush(t.Context())
		if got := undelivered(s); !maps.Equal(got, map[sink.Outcome]int{sink.Unknown: 10}) || r.query(t, "SELECT count() <= 10 FROM events") != "1" {
			t.Errorf("%s: got back %v, with the error %v", name, got, err)
		}
	}
}
