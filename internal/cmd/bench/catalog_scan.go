//go:build unix

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/internal/rig/icetest"
	"github.com/slipway/slipway/internal/rig/tools"
)

// Each scan runs in a process of its own, so that none pays for another's garbage.
// It is given a metadata file, and prints its CPU seconds and the bytes it counted.
const contenderVariable = "SLIPWAY_BENCH_CONTENDER"

var scanners = map[string]func(ctx context.Context, metadataFile string) (bytes int64, err error){
	"slipway": scanWithSlipway, "iceberg-go": scanWithIcebergGo, "floor": onlyDecompress,
}

//go:embed plan_files.py
var planFilesScript string

func runContender(name, metadataFile string) {
	before := cpuTime()
	bytes, err := scanners[name](context.Background(), metadataFile)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println((cpuTime() - before).Seconds(), bytes)
}

func benchScan(tb testing.TB, table *icetest.Table) error {
	ctx := tb.Context()
	self, err := os.Executable()
	if err = errors.Join(err, tools.PyIceberg.Install(ctx, os.Stderr)); err != nil {
		return err
	}
	contender := func(name, env string, command ...string) func() (float64, error) {
		return func() (cpu float64, _ error) {
			cmd := exec.CommandContext(ctx, command[0], append(command[1:], table.MetadataFile)...)
			cmd.Env, cmd.Stderr = append(os.Environ(), env), os.Stderr
			out, err := cmd.Output()
			var bytes int64
			if _, _ = fmt.Sscan(string(out), &cpu, &bytes); err == nil && name != "floor" && bytes != table.Bytes {
				err = fmt.Errorf("%s counted %d bytes of %d", name, bytes, table.Bytes)
			}
			return cpu, err
		}
	}
	own := func(name string) func() (float64, error) { return contender(name, contenderVariable+"="+name, self) }
	note("scanning it with Slipway, by only decompressing, with iceberg-go and with PyIceberg")
	results, err := inTurns(ctx, 7, own("slipway"), own("floor"), own("iceberg-go"),
		contender("PyIceberg", "PYTHONPATH="+tools.PyIceberg.Dir(), "python3", "-c", planFilesScript))
	if err != nil {
		return err
	}
	cpu := func(i int) float64 { return median(results[i], func(seconds float64) float64 { return seconds }) }
	figure("scan_cpu_speedup", cpu(2)/cpu(0))
	figure("scan_cpu_speedup_vs_pyiceberg", cpu(3)/cpu(0))
	figure("scan_vs_floor", cpu(0)/cpu(1))
	for i, name := range []string{"scan", "floor", "iceberg_go", "pyiceberg"} {
		figure(name+"_cpu_s", cpu(i))
	}
	return nil
}

func scanWithSlipway(ctx context.Context, metadataFile string) (int64, error) {
	t, err := iceberg.Load(ctx, storage.Local{}, metadataFile, iceberg.NewSummaries(0))
	if err != nil {
		return 0, err
	}
	health, err := t.Health(ctx)
	return health.Bytes, err
}

func scanWithIcebergGo(ctx context.Context, metadataFile string) (bytes int64, _ error) {
	t, err := table.NewFromLocation(ctx, nil, metadataFile, iceio.LoadFSFunc(nil, metadataFile), nil)
	if err != nil {
		return 0, err
	}
	tasks, err := t.Scan().PlanFiles(ctx)
	for _, task := range tasks {
		bytes += task.Length
	}
	return bytes, err
}

// onlyDecompress reads every manifest and inflates its blocks, into buffers that it
// reuses, on all cores.
func onlyDecompress(_ context.Context, metadataFile string) (int64, error) {
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(metadataFile), "*-m0.avro"))
	queue := make(chan string, len(paths))
	for _, path := range paths {
		queue <- path
	}
	close(queue)
	var workers errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			var file, out bytes.Buffer
			inflater := flate.NewReader(nil)
			for path := range queue {
				f, err := os.Open(path)
				if file.Reset(); err == nil {
					_, err = file.ReadFrom(f)
					f.Close()
				}
				if err != nil {
					return err
				}
				if err := inflateBlocks(file.Bytes(), inflater, &out); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return 0, workers.Wait()
}

func inflateBlocks(file []byte, inflater io.Reader, out *bytes.Buffer) error {
	const marker = 16 // which ends the header and each block
	for rest := file[bytes.Index(file, file[len(file)-marker:])+marker:]; len(rest) > 0; {
		_, n := binary.Varint(rest)
		size, m := binary.Varint(rest[n:])
		block := rest[n+m:][:size]
		rest = rest[n+m+len(block)+marker:]
		out.Reset()
		if err := inflater.(flate.Resetter).Reset(bytes.NewReader(block), nil); err != nil {
			return err
		}
		if _, err := out.ReadFrom(inflater); err != nil {
			return err
		}
	}
	return nil
}
