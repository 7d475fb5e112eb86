package dnsguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

// StubConfig configures a [Stub]. The zero value follows the system's files.
type StubConfig struct {
	// Servers replace the name servers of ResolvConf. Each is an IP address,
	// with a port unless that is 53.
	Servers []string

	// ResolvConf is the path of the resolver's settings. The default is
	// /etc/resolv.conf.
	ResolvConf string

	// Hosts is the path of the hosts file, which is consulted before DNS. The
	// default is /etc/hosts.
	Hosts string
}

// A Stub is a [Resolver] that asks name servers itself, and so sees TTLs. It
// follows resolv.conf and the hosts file as Go's own resolver does, and
// notices changes to them within 5 s.
type Stub struct {
	servers []string
	conf    *systemFile[resolvConf]
	hosts   *systemFile[hostsTable]
	turn    atomic.Uint32 // for "options rotate"

	mu    sync.Mutex
	found map[string]string // for a searched host, the full name that last had addresses
}

// NewStub returns a Stub. It reads no file until the first lookup.
func NewStub(cfg StubConfig) (*Stub, error) {
	s := &Stub{
		conf:  &systemFile[resolvConf]{path: cmp.Or(cfg.ResolvConf, "/etc/resolv.conf"), optional: cfg.ResolvConf == "", parse: parseResolvConf},
		hosts: &systemFile[hostsTable]{path: cmp.Or(cfg.Hosts, "/etc/hosts"), optional: cfg.Hosts == "", parse: parseHosts},
		found: map[string]string{},
	}
	var errs []error
	for _, text := range cfg.Servers {
		server, ok := serverAddr(text)
		if !ok {
			errs = append(errs, fmt.Errorf("dnsguard: name server %q is not an IP address, with or without a port", text))
		}
		s.servers = append(s.servers, server)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// Resolve implements [Resolver]. IPv4 addresses come first. Its errors are
// [*net.DNSError].
func (s *Stub) Resolve(ctx context.Context, host string) (Answer, error) {
	if answer, ok := literal(host); ok {
		return answer, nil
	}
	if answer, err := s.fromHosts(ctx, host); err != nil || len(answer.Addrs) > 0 {
		return answer, err
	}
	return s.fromDNS(ctx, host)
}

func (s *Stub) fromHosts(_ context.Context, host string) (Answer, error) {
	table, err := s.hosts.load()
	if err != nil {
		return Answer{}, lookupError(host, "", err)
	}
	return Answer{Addrs: slices.Clone(table[bareName(host)]), TTL: localTTL}, nil
}

// fromDNS walks the search list.
func (s *Stub) fromDNS(ctx context.Context, host string) (Answer, error) {
	conf, err := s.conf.load()
	if err != nil {
		return Answer{}, lookupError(host, "", err)
	}
	if len(s.servers) > 0 {
		conf.servers = s.servers
	}
	candidates := conf.candidates(host)
	var (
		negative Answer
		failure  error
	)
	for _, fqdn := range candidates {
		answer, err := s.bothFamilies(ctx, conf, question{host: host, fqdn: fqdn})
		switch {
		case err == nil && len(answer.Addrs) > 0:
			if len(candidates) > 1 {
				s.remember(host, fqdn)
			}
			return answer, nil
		case err == nil:
			if negative.TTL == 0 || answer.TTL < negative.TTL {
				negative.TTL = answer.TTL
			}
		case ctx.Err() != nil || fqdn == s.lastFound(host):
			// To search on would turn an outage of one zone into a move to
			// its namesake in another.
			return Answer{}, err
		case failure == nil || fqdn == dns.Fqdn(host):
			failure = err
		}
	}
	if failure != nil {
		return Answer{}, failure
	}
	return negative, nil
}

// ipv6Patience is how long an answer with IPv4 addresses waits for its IPv6
// half. Some networks drop every AAAA query.
const ipv6Patience = 500 * time.Millisecond

// bothFamilies asks for the A and the AAAA records of one full name.
func (s *Stub) bothFamilies(ctx context.Context, conf resolvConf, q question) (Answer, error) {
	if conf.rotate {
		first := int(s.turn.Add(1)-1) % len(conf.servers)
		conf.servers = slices.Concat(conf.servers[first:], conf.servers[:first])
	}
	ctx6, giveUp6 := context.WithCancel(ctx)
	defer giveUp6()
	var (
		wg   sync.WaitGroup
		v6   Answer
		err6 error
	)
	ask6 := func() { v6, err6 = conf.ask(ctx6, q, dns.TypeAAAA) }
	if !conf.noAAAA && !conf.singleRequest {
		wg.Go(ask6)
	}
	v4, err4 := conf.ask(ctx, q, dns.TypeA)
	if len(v4.Addrs) > 0 {
		defer time.AfterFunc(ipv6Patience, giveUp6).Stop()
	}
	if !conf.noAAAA && conf.singleRequest {
		ask6()
	}
	wg.Wait()

	answer := Answer{Addrs: append(v4.Addrs, v6.Addrs...), Partial: err4 != nil || err6 != nil}
	switch has4, has6 := len(v4.Addrs) > 0, len(v6.Addrs) > 0; {
	case !has4 && !has6 && answer.Partial:
		return Answer{}, cmp.Or(err4, err6)
	case has4 && !has6, conf.noAAAA:
		answer.TTL = v4.TTL
	case has6 && !has4:
		answer.TTL = v6.TTL
	default:
		answer.TTL = min(v4.TTL, v6.TTL)
	}
	return answer, nil
}

func (s *Stub) remember(host, fqdn string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.found[host]; !known && len(s.found) >= maxNames {
		for other := range s.found {
			delete(s.found, other)
			break
		}
	}
	s.found[host] = fqdn
}

func (s *Stub) lastFound(host string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.found[host]
}

// serverAddr turns an IP address, with or without a port, into host:port.
func serverAddr(text string) (string, bool) {
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return netip.AddrPortFrom(addr, 53).String(), true
	}
	addrPort, err := netip.ParseAddrPort(text)
	return addrPort.String(), err == nil
}
