// Package chaos writes through a sink while faults strike real engines, and then
// audits every row against what its writer was told.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/dnsguard"
	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/dnstest"
	"github.com/slipway/slipway/internal/rig/relay"
	"github.com/slipway/slipway/sink"
)

const (
	hostName = "chaos.slipway.test"
	writers  = 80
	nodes    = 3

	createTable = "CREATE TABLE rows (id UInt64, padding String) ENGINE = MergeTree PARTITION BY id % 3 ORDER BY id " +
		"SETTINGS non_replicated_deduplication_window = 10000"
)

// A Plan is one run. Its seed fixes the faults and their order, though not how
// they interleave with the writers.
type Plan struct {
	Seed     uint64
	Faults   int
	Protocol chtest.Protocol

	// Independent puts two engines behind the nodes, instead of one.
	Independent bool

	// RetryFor is the sink's. A short one makes it give rows back.
	RetryFor time.Duration
}

// A Result is the audit of a run.
type Result struct {
	Faults map[string]int // that struck, by kind

	// What the writers were told.
	Acknowledged, NotWritten, Unknown int

	// Lost rows were acknowledged and are absent. Duplicated ones are there more
	// than once. Stray ones are there although they were said not to be written.
	Lost, Duplicated, Stray int

	Causes []string // of the rows that were given back
}

type row struct {
	ID      uint64
	Padding string
}

type run struct {
	Plan
	engines []*chtest.Engine
	relays  []*relay.Relay
	dns     *dnstest.Server
	ids     atomic.Uint64
}

// Run carries out a plan, with the engines' data in dir.
func Run(ctx context.Context, dir string, plan Plan) (Result, error) {
	r := &run{Plan: plan}
	site, err := chtest.NewSite(plan.Protocol)
	if err != nil {
		return Result{}, err
	}
	for i := range nodes {
		if i == 0 || i == 1 && plan.Independent {
			engine, err := chtest.Start(ctx, filepath.Join(dir, fmt.Sprint(i)), "")
			if err != nil {
				return Result{}, err
			}
			defer engine.Kill()
			if _, err := engine.Query(ctx, createTable); err != nil {
				return Result{}, err
			}
			r.engines = append(r.engines, engine)
		}
		node, err := site.Add(r.engines[i%len(r.engines)])
		if err != nil {
			return Result{}, err
		}
		defer node.Close()
		r.relays = append(r.relays, node)
	}
	if r.dns, err = dnstest.Start(); err != nil {
		return Result{}, err
	}
	defer r.dns.Close()
	r.point(0, 1)
	guard, err := dnstest.NewGuard(r.dns.Addr(), dnsguard.Config{})
	if err != nil {
		return Result{}, err
	}
	defer guard.Close()
	out, err := sink.Open[row](ctx, sink.Config{
		DSN: site.DSN(hostName) + "?compress=lz4", Table: "rows", Guard: guard, BatchAge: 20 * time.Millisecond, RetryFor: plan.RetryFor,
	})
	if err != nil {
		return Result{}, err
	}
	return r.storm(ctx, out)
}

func (r *run) storm(ctx context.Context, out *sink.Sink[row]) (Result, error) {
	var (
		calm atomic.Bool
		wg   sync.WaitGroup
		told = make([]ledger, writers)
	)
	for w := range writers {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(r.Seed, uint64(w)+1))
			for !calm.Load() && ctx.Err() == nil {
				r.writeOnce(ctx, out, random, &told[w])
				time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
			}
		})
	}
	faults, err := r.strike(ctx, func() int64 { return out.Status().Committed })
	calm.Store(true)
	wg.Wait()
	if closeErr := out.Close(ctx); !errors.Is(closeErr, sink.ErrUndelivered) {
		err = errors.Join(err, closeErr)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Result{}, err
	}
	told[0].failures = append(told[0].failures, out.Undelivered()...)
	return r.audit(ctx, told, faults)
}

// A ledger is what one writer was told.
type ledger struct {
	failures  []sink.Failure[row]
	confirmed []row // by a receipt
}

// writeOnce uses one of the three ways to write.
func (r *run) writeOnce(ctx context.Context, out *sink.Sink[row], random *rand.Rand, told *ledger) {
	rows := make([]row, 1+random.IntN(40))
	for i := range rows {
		rows[i] = row{r.ids.Add(1), fmt.Sprint(random.Uint64())}
	}
	var (
		receipt *sink.Receipt
		err     error
	)
	switch way := random.IntN(100); {
	case way < 2:
		receipt, err = out.SendKeyed(ctx, fmt.Sprint(rows[0].ID), rows...)
	case way < 70:
		receipt, err = out.Send(ctx, rows...)
	default:
		err = out.Write(ctx, rows...)
	}
	if refused, ok := errors.AsType[*sink.WriteError[row]](err); ok {
		told.failures = append(told.failures, refused.Failures...)
	} else if receipt != nil && receipt.Wait(ctx) == nil {
		told.confirmed = append(told.confirmed, rows...)
	}
	told.failures = append(told.failures, out.Undelivered()...)
}
