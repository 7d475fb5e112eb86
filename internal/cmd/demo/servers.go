package main

import (
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/dnstest"
	"github.com/slipway/slipway/internal/rig/relay"
)

const (
	hostName = "clickhouse.slipway.test"
	ttl      = 5 * time.Second
)

// servers are two relays before one engine, which makes them replicas that
// share a deduplication log, and a name that points at the first.
type servers struct {
	site          *chtest.Site
	first, second *relay.Relay
	dns           *dnstest.Server
	closers       []func()
}

func startServers(ctx context.Context, dir string) (_ *servers, err error) {
	s := &servers{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	engine, err := chtest.Start(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, engine.Kill)
	if s.site, err = chtest.NewSite(chtest.Native); err != nil {
		return nil, err
	}
	for _, r := range []**relay.Relay{&s.first, &s.second} {
		if *r, err = s.site.Add(engine); err != nil {
			return nil, err
		}
		s.closers = append(s.closers, (*r).Close)
	}
	if s.dns, err = dnstest.Start(); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { s.dns.Close() })
	s.dns.Set(hostName, ttl, s.first.Addr().Addr())
	return s, nil
}

func (s *servers) close() {
	for _, stop := range s.closers {
		stop()
	}
}

// failAfter makes the first replica commit one more insert than it answers.
func (s *servers) failAfter(inserts int) {
	s.first.DropAckAfter(inserts, func() {
		_ = s.first.Silence() // it is listening, so this cannot fail
		s.dns.Set(hostName, ttl, s.second.Addr().Addr())
		narrate("%s has stored a batch and gone silent before answering; the name now points at %s\n",
			s.first.Addr().Addr(), s.second.Addr().Addr())
	})
}

// checkFailover makes sure that the run has shown what it is meant to.
func (s *servers) checkFailover() error {
	first, second := s.first.Stats(), s.second.Stats()
	if first.DroppedAcks == 0 || second.Inserts == 0 {
		return errors.New("the export never met the fault; has the table any rows?")
	}
	narrate("the first replica took %d inserts, and the second %d", first.Inserts, second.Inserts)
	return nil
}
