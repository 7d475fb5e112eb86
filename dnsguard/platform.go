package dnsguard

import (
	"context"
	"os"
	"runtime"
	"strings"
)

// defaultResolver returns the resolver of a zero Config: one that knows every
// name the system knows, and sees TTLs wherever it can.
func defaultResolver() (Resolver, error) {
	if !filesTellAll(runtime.GOOS, os.Getenv) {
		return System{}, nil
	}
	stub, err := NewStub(StubConfig{})
	return &nameSwitch{
		conf:   &systemFile[[]string]{path: "/etc/nsswitch.conf", optional: true, parse: parseNSSwitch},
		stub:   stub,
		system: System{},
	}, err
}

// filesTellAll reports whether the files in /etc describe how this system
// resolves names. On macOS and Windows they miss split DNS and VPNs.
func filesTellAll(goos string, getenv func(string) string) bool {
	switch goos {
	case "linux", "freebsd", "netbsd", "dragonfly":
		return getenv("LOCALDOMAIN")+getenv("RES_OPTIONS")+getenv("HOSTALIASES") == ""
	}
	return false
}

// nameSwitch consults the sources of nsswitch.conf(5) in their order. It reads
// the hosts file and DNS itself, and leaves the rest to the system.
type nameSwitch struct {
	conf   *systemFile[[]string]
	stub   *Stub
	system Resolver
}

func (n *nameSwitch) Resolve(ctx context.Context, host string) (Answer, error) {
	sources, err := n.conf.load()
	if err != nil {
		return n.system.Resolve(ctx, host)
	}
	var (
		negative Answer
		failure  error
	)
	for _, source := range sources {
		resolve := n.system.Resolve
		switch {
		case source == "files":
			resolve = n.stub.fromHosts
		case source == "dns":
			resolve = n.stub.fromDNS
		case !mayKnow(source, host):
			continue
		}
		answer, err := resolve(ctx, host)
		switch {
		case err != nil:
			failure = err
		case len(answer.Addrs) > 0:
			return answer, nil
		case source == "dns":
			negative = answer
		}
		if source != "files" && source != "dns" {
			break // the system has been through all the sources
		}
	}
	return negative, failure
}

// mayKnow reports whether a source could have an answer for host. The modules
// that distributions enable by default serve only names of the local machine
// or link, and must not cost every other name its TTL.
func mayKnow(source, host string) bool {
	host = bareName(host)
	switch source {
	case "mdns_minimal", "mdns4_minimal", "mdns6_minimal":
		return strings.HasSuffix(host, ".local")
	case "myhostname", "mymachines":
		hostname, _ := os.Hostname()
		return !strings.Contains(host, ".") || host == bareName(hostname) ||
			strings.HasSuffix(host, ".localhost") || strings.HasSuffix("."+host, ".localhost.localdomain")
	}
	return true
}

// parseNSSwitch returns the sources of host names. It drops actions such as
// [NOTFOUND=return], which can only make fewer names resolve.
func parseNSSwitch(text string) []string {
	var sources []string
	for fields := range configLines(text, "#") {
		database, rest, _ := strings.Cut(strings.Join(fields, " "), ":")
		if strings.TrimSpace(database) != "hosts" {
			continue
		}
		sources = nil
		for rest != "" {
			var words string
			words, rest, _ = strings.Cut(rest, "[")
			_, rest, _ = strings.Cut(rest, "]")
			sources = append(sources, strings.Fields(words)...)
		}
	}
	if len(sources) == 0 {
		return []string{"files", "dns"}
	}
	return sources
}
