// Command scheduler is a small service that embeds Slipway. It runs Spark jobs at an
// interval, compacts tables in quiet hours, writes each run's record to ClickHouse, and
// serves metrics.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/dnsguard"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/auto"
	"github.com/slipway/slipway/launch/checks"
	"github.com/slipway/slipway/launch/compaction"
	"github.com/slipway/slipway/sink"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	s := &service{log: slog.New(slog.NewTextHandler(stderr, nil))}
	err := s.parse(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err == nil {
		err = s.open()
		defer s.close()
	}
	if err != nil {
		fmt.Fprintln(stderr, "scheduler:", err)
		return 2
	}
	if err := s.serve(ctx); err != nil {
		s.log.Error("some records wait for the next start", "error", err)
		return 1
	}
	return 0
}

type service struct {
	options
	log *slog.Logger

	metrics  *metrics
	guard    *dnsguard.Guard
	launcher *launch.Launcher
	recorder *recorder
}

func (s *service) open() (err error) {
	if s.metrics, err = serveMetrics(s.listen); err != nil {
		return err
	}
	dns := dnsguard.Config{Logger: s.log, MeterProvider: s.metrics}
	if s.nameServer != "" {
		if dns.Resolver, err = dnsguard.NewStub(dnsguard.StubConfig{Servers: []string{s.nameServer}}); err != nil {
			return err
		}
	}
	if s.guard, err = dnsguard.New(dns); err != nil {
		return err
	}
	cfg := auto.Config()
	cfg.Dir, cfg.Logger, cfg.MeterProvider = s.dir, s.log, s.metrics
	cfg.Checks = func(job launch.Job) []launch.Check {
		return append(checks.Standard(job), advisor.Check(advisor.Input{Job: job}))
	}
	if s.launcher, err = launch.New(cfg); err != nil {
		return err
	}
	if err := s.checkFiles(); err != nil {
		return err
	}
	s.recorder, err = newRecorder(s.launcher, sink.Config{DSN: s.dsn, Table: table, Guard: s.guard, Logger: s.log, MeterProvider: s.metrics}, s.metrics.pending)
	return err
}

// checkFiles shows now what would otherwise show only when its turn comes.
func (s *service) checkFiles() error {
	seen := map[string]bool{}
	for _, script := range s.scripts {
		path, _ := filepath.Abs(script)
		if _, err := readJob(script); err != nil {
			return err
		} else if seen[path] {
			return fmt.Errorf("%s is given twice", script)
		}
		seen[path] = true
	}
	if _, err := readJob(s.compactScript); err != nil {
		return fmt.Errorf("--compact-job: %w", err)
	}
	if s.loadFile != "" {
		if _, err := compaction.ReadHistory(s.loadFile, time.Local); err != nil {
			return fmt.Errorf("--load: %w", err)
		}
	}
	if _, err := s.launcher.Result(""); !errors.Is(err, launch.ErrNotFound) { // which opens the folder
		return fmt.Errorf("--dir: %w", err)
	}
	return nil
}

// serve works until ctx is done. Jobs then get some time to end, and their records as long again.
func (s *service) serve(ctx context.Context) error {
	s.log.Info("serving", "metrics", s.metrics.address, "jobs", len(s.scripts), "tables", len(s.tables))
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var workers sync.WaitGroup
	for _, script := range s.scripts {
		workers.Go(func() { every(ctx, s.interval, func() { s.runJob(working, script) }) })
	}
	if s.tables != nil {
		c := &compactions{service: s}
		workers.Go(func() { every(ctx, s.compactInterval, func() { c.once(ctx, working) }) })
	}
	workers.Go(func() { s.recorder.follow(ctx) })

	<-ctx.Done()
	s.log.Info("shutting down", "drain", s.drain)
	_ = s.launcher.Close(ctx) // so that compaction starts no more jobs. An archive for warm starts can be built another time
	defer time.AfterFunc(s.drain, abandon).Stop()
	workers.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(s.drain, 5*time.Second))
	defer cancel()
	return s.recorder.close(last)
}

func (s *service) close() {
	if s.guard != nil {
		s.guard.Close()
	}
	if s.metrics != nil {
		s.metrics.server.Close()
	}
}

// every calls work now and then at an interval, and never twice at once, until ctx is done.
func every(ctx context.Context, interval time.Duration, work func()) {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		work()
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}
