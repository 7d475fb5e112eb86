package dnsguard_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/dnsguard"
)

func TestAnswerIsCachedForItsTTLWithinBounds(t *testing.T) {
	for _, c := range []struct {
		addrs       string
		ttl, cached time.Duration
	}{
		{"A", ttl, ttl}, {"A", 0, time.Second}, {"A", time.Hour, 5 * time.Minute},
		{"", 3 * time.Second, 3 * time.Second}, {"", time.Hour, 5 * time.Second},
	} {
		inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
			w.reply(dnsguard.Answer{Addrs: ips(c.addrs), TTL: c.ttl}, nil)
			first := w.lookup()
			w.set("B")
			pass(c.cached - time.Millisecond)
			want(t, fmt.Sprint("just within ", c), w.lookup(), first)
			pass(time.Millisecond)
			want(t, fmt.Sprint("just past ", c), w.lookup(), "B")
			want(t, "lookups", w.asked(), 2)
		})
	}
}

func TestConcurrentLookupsShareAQuery(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		w.delay = time.Second
		var wg sync.WaitGroup
		wg.Go(func() { // the first to ask gives up, which must not fail the rest
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			if _, err := w.Lookup(ctx, strings.ToUpper(host)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("with a deadline: %v", err)
			}
		})
		pass(0)
		for range 50 {
			wg.Go(func() { want(t, "answer", w.lookup(), "A") })
		}
		wg.Wait()
		want(t, "lookups", w.asked(), 1)
	})
}

func TestNameInUseNeverWaits(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		w.delay = 500 * time.Millisecond
		w.lookup()
		for range 600 {
			pass(100 * time.Millisecond)
			start := time.Now()
			w.lookup()
			want(t, "wait", time.Since(start), 0)
		}
		want(t, "lookups in a minute", w.asked(), 7)

		pass(2 * ttl)
		resting := w.asked()
		pass(time.Hour)
		want(t, "lookups of a name at rest", w.asked(), resting)
	})
}

func TestLastGoodAnswerOutlastsAnOutageForAWhile(t *testing.T) {
	inWorld(t, dnsguard.Config{MaxStale: time.Minute}, func(t *testing.T, w *world) {
		w.lookup()
		w.reply(dnsguard.Answer{}, errOutage)
		for range 699 {
			pass(100 * time.Millisecond)
			want(t, "during the outage", w.lookup(), "A")
		}
		if n := w.asked(); n < 8 || n > 30 {
			t.Errorf("%d lookups in 70 s of an outage", n)
		}
		pass(100 * time.Millisecond)
		want(t, "past MaxStale", w.lookup(), "outage")
		w.set("B")
		pass(8 * time.Second)
		want(t, "after it", w.lookup(), "B")
	})
}

func TestSilentDNSDelaysAnExpiredNameOnlyBriefly(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		w.lookup()
		pass(time.Minute)
		w.with(func() { w.delay = time.Hour })
		start := time.Now()
		want(t, "answer", w.lookup(), "A")
		want(t, "wait", time.Since(start), 1800*time.Millisecond)
	})
}

func TestFailureIsCachedToo(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		w.reply(dnsguard.Answer{}, errOutage)
		for range 100 {
			want(t, "answer", w.lookup(), "outage")
		}
		want(t, "lookups", w.asked(), 1)
	})
}

func TestFailedFamilyRemovesNothing(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		w.set("Aa")
		changes := w.watch()
		want(t, "first", changes(), "Aa+Aa-")
		w.reply(dnsguard.Answer{Addrs: ips("B"), TTL: ttl, Partial: true}, nil)
		pass(time.Minute)
		want(t, "while AAAA fails", changes(), "Ba+B-A")
		w.set("B")
		pass(ttl)
		want(t, "once it answers", changes(), "B+-a")
	})
}

func TestLiteralsAndNonsenseReachNoResolver(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		addrs, err := w.Lookup(t.Context(), "fe80::1%eth0")
		want(t, "literal", fmt.Sprint(addrs, err), "[fe80::1%eth0] <nil>")
		for _, name := range []string{"", strings.Repeat("x", 300)} {
			if _, err := w.Lookup(t.Context(), name); err == nil {
				t.Errorf("%q resolves", name)
			}
		}
		conn, err := w.DialContext(t.Context(), "tcp", ip('Z').String()+":1")
		must(t, err)
		conn.Close()
		want(t, "lookups", w.asked(), 0)
	})
}

func TestCloseEndsEverything(t *testing.T) {
	inWorld(t, dnsguard.Config{}, func(t *testing.T, w *world) {
		conn := w.dial()
		w.watch()
		w.with(func() { w.delay = time.Hour })
		go func() {
			if _, err := w.Lookup(context.Background(), "other.test"); !errors.Is(err, dnsguard.ErrClosed) {
				t.Errorf("a waiting lookup: %v", err)
			}
		}()
		pass(ttl)
		must(t, w.Close())
		want(t, "lookup", w.lookup(), dnsguard.ErrClosed.Error())
		_, err := conn.Write([]byte("."))
		must(t, err)
	})
}

func TestInvalidConfig(t *testing.T) {
	_, err := dnsguard.New(dnsguard.Config{MinTTL: time.Minute, MaxTTL: time.Second, Hold: -1, Drain: -1})
	for _, field := range []string{"MinTTL", "Hold", "Drain"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("error %v, want it to name %s", err, field)
		}
	}
}

func TestHitAllocatesNothing(t *testing.T) {
	guard, err := dnsguard.New(dnsguard.Config{Resolver: dnsguard.Static{host: ips("A")}, MinTTL: time.Hour})
	must(t, err)
	defer guard.Close()
	name, ctx := strings.Clone(host), t.Context()
	want(t, "allocations", testing.AllocsPerRun(100, func() { _, _ = guard.Lookup(ctx, name) }), 0)
}
