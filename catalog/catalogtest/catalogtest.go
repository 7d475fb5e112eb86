// Package catalogtest is the conformance suite for a [catalog.Catalog].
//
// It is meant for a real server. The suite stands between the adapter and that
// server, and makes it seem to refuse, to freeze, and to die in mid-answer.
package catalogtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/catalog"
)

// A Dial is the dialer for all of a catalog's connections.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// A Harness describes the adapter under test.
type Harness struct {
	// Open returns a new catalog. The suite closes it.
	Open func(t *testing.T, dial Dial) catalog.Catalog

	// Tables are in the catalog. With two or more, the suite notices answers that
	// get mixed up. It also takes a table and a namespace named "absent" not to exist.
	Tables []Table

	// Offline says that the catalog has no server, which skips the tests of faults.
	Offline bool
}

// A Table is what the catalog must say of one.
type Table struct {
	Name         catalog.Name
	Format       catalog.Format
	Snapshot     string
	Files, Bytes int64
}

// patience is the time after which a call that should have returned is taken to hang.
const patience = time.Minute

// Run runs the suite as subtests of t.
func Run(t *testing.T, h Harness) {
	if len(h.Tables) == 0 {
		t.Fatal("catalogtest: Harness.Tables is empty")
	}
	for _, test := range []struct {
		name   string
		run    func(suite)
		faults bool
	}{
		{"Load", suite.load, false},
		{"NotFound", suite.notFound, false},
		{"NamesAreText", suite.namesAreText, false},
		{"Concurrent", suite.concurrent, false},
		{"Cancelled", suite.cancelled, false},
		{"Close", suite.close, false},
		{"ServerRefuses", suite.refuses, true},
		{"ServerFreezes", suite.freezes, true},
		{"ServerRestarts", suite.restarts, true},
		{"ServerDiesInMidAnswer", suite.diesInMidAnswer, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.faults && h.Offline {
				t.Skip("the catalog has no server")
			}
			s := suite{t: t, tables: h.Tables, net: newNetwork(t)}
			s.catalog = h.Open(t, s.net.dial)
			defer s.catalog.Close()
			test.run(s)
		})
	}
}

type suite struct {
	t       *testing.T
	tables  []Table
	net     *network
	catalog catalog.Catalog
}

var errWrong = errors.New("wrong answer")

// read loads a table, and compares it and its health with what is wanted.
func (s suite) read(ctx context.Context, want Table) error {
	table, err := s.catalog.Load(ctx, want.Name)
	if err != nil && table != nil {
		return fmt.Errorf("%w: a table that is not nil, beside the error %q", errWrong, err.Error())
	} else if err != nil {
		return err
	}
	return check(ctx, table, want)
}

func check(ctx context.Context, table catalog.Table, want Table) error {
	h, err := table.Health(ctx)
	if err != nil {
		return err
	}
	if h.Info != table.Info() || h.Format != want.Format || h.Snapshot != want.Snapshot || h.Files != want.Files || h.Bytes != want.Bytes {
		return fmt.Errorf("%w: %+v and %+v with %d files of %d bytes, want %+v", errWrong, table.Info(), h.Info, h.Files, h.Bytes, want)
	}
	if table.Footprint() <= 0 {
		return fmt.Errorf("%w: a footprint of %d bytes", errWrong, table.Footprint())
	}
	return nil
}

// await returns f's error, and fails the test if f hangs.
func (s suite) await(f func() error) error {
	s.t.Helper()
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		s.t.Fatalf("a call has not returned after %s", patience)
		return nil
	}
}

// expect reads the first table, and wants this error, which may be nil.
func (s suite) expect(ctx context.Context, when string, want error) {
	s.t.Helper()
	if err := s.await(func() error { return s.read(ctx, s.tables[0]) }); !errors.Is(err, want) {
		s.t.Fatalf("%s: error %v, want %v", when, err, want)
	}
}

func (s suite) load() {
	for _, want := range s.tables {
		ctx, trace := catalog.WithTrace(s.t.Context())
		if err := s.read(ctx, want); err != nil {
			s.t.Errorf("%s: %v", want.Name, err)
		}
		if trace.Timings() == (catalog.Timings{}) {
			s.t.Errorf("%s: the load has timed no catalog.Step", want.Name)
		}
	}
}

func (s suite) notFound() {
	for i := range s.tables[0].Name {
		name := slices.Clone(s.tables[0].Name)
		name[i] = "absent"
		if err := s.read(s.t.Context(), Table{Name: name}); !errors.Is(err, catalog.ErrNotFound) || errors.Is(err, catalog.ErrUnavailable) {
			s.t.Errorf("%s: error %v, want catalog.ErrNotFound", name, err)
		}
	}
	s.expect(s.t.Context(), "afterwards", nil)
}

// namesAreText tries names that find the table if they get into a path, a URL, a
// pattern or a query unescaped.
func (s suite) namesAreText() {
	known := s.tables[0].Name
	namespace, table := known[:len(known)-1], known[len(known)-1]
	for _, last := range []string{"", ".", "absent/../" + table, table + "?x", table + "#x", table + "/", table + "*", fmt.Sprintf("%%%02X%s", table[0], table[1:]), "' OR ''='"} {
		name := append(slices.Clone(namespace), last)
		if _, err := s.catalog.Load(s.t.Context(), name); err == nil {
			s.t.Errorf("the name %q loads a table", []string(name))
		}
	}
	s.expect(s.t.Context(), "afterwards", nil)
}

// crowd reads the tables from many goroutines, and gives judge each outcome.
func (s suite) crowd(ctx context.Context, judge func(error)) {
	s.t.Helper()
	_ = s.await(func() error {
		var readers sync.WaitGroup
		for i := range 16 {
			readers.Go(func() {
				for j := range 3 {
					judge(s.read(ctx, s.tables[(i+j)%len(s.tables)]))
				}
			})
		}
		readers.Wait()
		return nil
	})
}

func (s suite) concurrent() {
	s.crowd(s.t.Context(), func(err error) {
		if err != nil {
			s.t.Error(err)
		}
	})
}

func (s suite) cancelled() {
	done, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	var loaded []catalog.Table
	for _, want := range s.tables {
		table, err := s.catalog.Load(done, want.Name)
		if err != nil {
			s.t.Fatal(err)
		}
		loaded = append(loaded, table)
	}
	cancel()
	s.expect(done, "with a context that is done", context.Canceled)
	for i, table := range loaded {
		if _, err := table.Health(done); !errors.Is(err, context.Canceled) {
			s.t.Errorf("Health of %s with a context that is done: error %v", s.tables[i].Name, err)
		}
		if err := check(s.t.Context(), table, s.tables[i]); err != nil {
			s.t.Errorf("%s after the context of its load has ended: %v", s.tables[i].Name, err)
		}
	}
}

func (s suite) close() {
	table, err := s.catalog.Load(s.t.Context(), s.tables[0].Name)
	if err != nil {
		s.t.Fatal(err)
	}
	if err := errors.Join(s.catalog.Close(), s.catalog.Close()); err != nil {
		s.t.Errorf("closing twice: %v", err)
	}
	// This is too soon for a pool to close them because they are idle.
	for deadline := time.Now().Add(15 * time.Second); s.net.open() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%d connections are open after Close", s.net.open())
		}
	}
	if err := check(s.t.Context(), table, s.tables[0]); err != nil {
		s.t.Errorf("a table of a closed catalog: %v", err)
	}
}
