package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/slipway/slipway/catalog/iceberggo"
	"github.com/slipway/slipway/dnsguard"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/sink"
	"github.com/slipway/slipway/sink/arrowrows"
)

// A target is the ClickHouse table.
type target struct{ cfg sink.Config }

func newTarget(o options, sourceName string) (*target, error) {
	logger := slog.New(slog.NewTextHandler(indented{}, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		},
	}))
	dns := dnsguard.Config{Logger: logger}
	if o.dns != "" {
		var err error
		if dns.Resolver, err = dnsguard.NewStub(dnsguard.StubConfig{Servers: []string{o.dns}}); err != nil {
			return nil, err
		}
	}
	guard, err := dnsguard.New(dns)
	if err != nil {
		return nil, err
	}
	t := &target{sink.Config{DSN: o.dsn, Table: o.into, Guard: guard, Logger: logger}}
	if o.into == "" {
		t.cfg.Table = strings.ReplaceAll(sourceName, ".", "_")
	}
	if _, err := arrowrows.CreateTable(t.cfg.Table, arrow.NewSchema(nil, nil)); err != nil {
		return nil, fmt.Errorf("--into: %w", err)
	}
	return t, t.with(func(driver.Conn) error { return nil }) // a bad DSN shows now
}

func (t *target) close() { t.cfg.Guard.Close() }

// with connects anew each time, since the name may have moved.
func (t *target) with(use func(driver.Conn) error) error {
	conn, err := sink.Connect(t.cfg)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

// check keeps Spark from running for an export that would fail, or that would
// double an earlier one.
func (t *target) check() launch.Check {
	return launch.Check{Name: "ClickHouse table " + t.cfg.Table, Run: func(ctx context.Context) launch.Verdict {
		var rows uint64
		err := t.with(func(conn driver.Conn) error {
			return conn.QueryRow(ctx, "SELECT count() FROM {name:Identifier}", clickhouse.Named("name", t.cfg.Table)).Scan(&rows)
		})
		const unknownTable = 60
		switch e, _ := errors.AsType[*clickhouse.Exception](err); {
		case e != nil && e.Code == unknownTable:
			return launch.Verdict{Status: launch.Passed, Detail: "the server answers; the table will be created"}
		case err != nil:
			return launch.Verdict{Status: launch.Failed, Detail: err.Error(), Remedy: "Check --dsn, --dns and --into"}
		case rows > 0:
			return launch.Verdict{Status: launch.Failed, Detail: fmt.Sprintf("it already has %d rows", rows), Remedy: "Truncate it, or name another with --into"}
		}

		// The rows' schema is not known yet, so only what a statement mends counts.
		trial, err := sink.Open[map[string]any](ctx, t.cfg)
		if unsafe, ok := errors.AsType[*sink.UnsafeTableError](err); ok && len(unsafe.Fixes) > 0 {
			return launch.Verdict{Status: launch.Failed, Detail: strings.Join(unsafe.Problems, "; "), Remedy: "Run: " + strings.Join(unsafe.Fixes, "; ")}
		} else if err == nil {
			err = trial.Close(ctx)
		}
		if err != nil {
			return launch.Verdict{Status: launch.Warned, Detail: err.Error()}
		}
		return launch.Verdict{Status: launch.Passed, Detail: "it is empty, and drops a repeated insert"}
	}}
}

// export returns the checksum of what it read, and the query for ClickHouse's.
func (t *target) export(ctx context.Context, rows *iceberggo.Rows, records int64) (sum arrowrows.Checksum, query string, err error) {
	schema := rows.Schema()
	create, err := arrowrows.CreateTable(t.cfg.Table, schema)
	if err != nil {
		return sum, "", err
	}
	if err := t.with(func(conn driver.Conn) error { return conn.Exec(ctx, create) }); err != nil {
		return sum, "", fmt.Errorf("create %s: %w", t.cfg.Table, err)
	}
	out, err := arrowrows.Open(ctx, t.cfg, schema)
	if err != nil {
		return sum, "", err
	}

	stop := progress(time.Second, func(time.Duration) { say("%d of %d rows committed", out.Status().Committed, records) })
	for record, scanErr := range rows.Scan(ctx) {
		if err = scanErr; err == nil {
			sum.Add(record)
			err = out.Write(ctx, record)
		}
		if err != nil {
			break
		}
	}
	err = errors.Join(err, out.Close(ctx))
	stop()
	status := out.Status()
	say("%d rows committed, %s; %d attempts failed on the way", status.Committed, status.Guarantee, status.FailedAttempts)
	if err != nil {
		say("%s now holds a part of the table: truncate it before the next run", t.cfg.Table)
	}
	return sum, out.ChecksumQuery(), err
}

func (t *target) compare(ctx context.Context, want arrowrows.Checksum, query string) error {
	var got arrowrows.Checksum
	if err := t.with(func(conn driver.Conn) error { return conn.QueryRow(ctx, query).Scan(&got.Rows, &got.Sum) }); err != nil {
		return fmt.Errorf("compute the checksum in ClickHouse: %w", err)
	}
	say("Iceberg:     %d rows, checksum %016x", want.Rows, want.Sum)
	say("ClickHouse:  %d rows, checksum %016x", got.Rows, got.Sum)
	if got != want {
		return errors.New("ClickHouse differs from the Iceberg table")
	}
	say("equal")
	return nil
}
