//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
)

// withRig runs a benchmark that needs the servers which tests use, and stops them.
func withRig(ctx context.Context, run func(testing.TB) error) (err error) {
	r := &rig{ctx: ctx}
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
		if p := recover(); p != nil {
			failure, ok := p.(rigFailure)
			if !ok {
				panic(p)
			}
			err = failure
		}
	}()
	return run(r)
}

type rigFailure struct{ error }

// A rig is as much of a [testing.TB] as the servers need.
type rig struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

func (*rig) Helper()                            {}
func (r *rig) Context() context.Context         { return r.ctx }
func (r *rig) Cleanup(f func())                 { r.cleanups = append(r.cleanups, f) }
func (r *rig) Fatal(args ...any)                { r.Fatalf("%s", fmt.Sprint(args...)) }
func (*rig) Fatalf(format string, args ...any)  { panic(rigFailure{fmt.Errorf(format, args...)}) }
func (r *rig) Skipf(format string, args ...any) { r.Fatalf(format, args...) }

func (r *rig) TempDir() string {
	dir, err := os.MkdirTemp("", "slipway-bench-")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
