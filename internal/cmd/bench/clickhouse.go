//go:build unix

package main

import (
	"context"
	"os"

	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/relay"
)

func startEngine(ctx context.Context) (_ *chtest.Engine, stop func(), err error) {
	dir, err := os.MkdirTemp("", "slipway-bench-")
	if err != nil {
		return nil, nil, err
	}
	engine, err := chtest.Start(ctx, dir, "")
	if err != nil {
		os.RemoveAll(dir)
		return nil, nil, err
	}
	return engine, func() { engine.Kill(); os.RemoveAll(dir) }, nil
}

// front puts n relays for the native protocol before an engine.
func front(engine *chtest.Engine, n int) (*chtest.Site, []*relay.Relay, error) {
	site, err := chtest.NewSite(chtest.Native)
	relays := make([]*relay.Relay, n)
	for i := 0; i < n && err == nil; i++ {
		relays[i], err = site.Add(engine)
	}
	return site, relays, err
}
