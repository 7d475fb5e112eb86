package checks

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/hive"
	"github.com/slipway/slipway/launch"
)

func catalogs(job launch.Job) []launch.Check {
	var checks []launch.Check
	for _, spec := range auto.Specs(job.Conf()) {
		ping := map[string]func(context.Context, string) error{"hive": pingHive, "rest": pingREST}[spec.Type]
		if spec.Type == "hadoop" { // it has no server
			continue
		}
		checks = append(checks, launch.Check{Name: "catalog " + spec.Name, Run: func(ctx context.Context) launch.Verdict {
			switch {
			case ping == nil:
				return launch.Verdict{Status: launch.Skipped, Detail: "there is no check for the type " + spec.Type}
			case len(spec.URIs) == 0:
				return launch.Verdict{Status: launch.Skipped, Detail: "the job's settings name no server"}
			}
			errs := make([]error, len(spec.URIs))
			var pings sync.WaitGroup
			for i, uri := range spec.URIs {
				pings.Go(func() { errs[i] = ping(ctx, uri) })
			}
			pings.Wait()
			return judge(job, spec, errs)
		}})
	}
	return checks
}

// judge weighs what each of a catalog's servers has done.
func judge(job launch.Job, spec auto.Spec, errs []error) launch.Verdict {
	var problems []string
	down := 0
	for i, err := range errs {
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", spec.URIs[i], err))
		}
		if _, ok := errors.AsType[unsure](err); err != nil && !ok {
			down++
		}
	}
	if problems == nil {
		return launch.Verdict{Status: launch.Passed, Detail: strings.Join(spec.URIs, ", ") + " answers"}
	}
	setting, _ := job.Lookup(spec.URIKey)
	v := launch.Verdict{
		Status: launch.Warned, Detail: strings.Join(problems, "; "),
		Remedy: "Start the server, or correct " + spec.URIKey,
	}
	if setting.Pos != (launch.Position{}) {
		v.Remedy += " at " + setting.Pos.String()
	}
	switch {
	case down == 0:
		v.Remedy = "If the server wants Kerberos, TLS or a proxy, Spark may reach it all the same"
	case down < len(errs):
	case setting.Shared:
		v.Detail += "; the job inherits this catalog, and may not use it"
	case job.InCluster():
		v.Detail += "; the driver runs in the cluster, and may reach it from there"
	default:
		v.Status = launch.Failed
	}
	return v
}

// unsure marks the error of a server that is there, but would not talk to us.
type unsure struct{ error }

// dead reports whether err shows that nothing answers at an address.
func dead(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || errors.Is(err, context.DeadlineExceeded)
}

func pingHive(ctx context.Context, uri string) error {
	metastore, err := hive.New(hive.Config{URIs: []string{uri}})
	if err != nil {
		return err
	}
	defer metastore.Close()
	if err = metastore.Ping(ctx); err != nil && !dead(err) {
		return unsure{err}
	}
	return err
}

// pingREST asks for the catalog's configuration, without credentials. A refusal
// is an answer too.
func pingREST(ctx context.Context, uri string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(uri, "/")+"/v1/config", nil)
	if err != nil || req.URL.Host == "" {
		return errors.New("not a URL such as http://host:8181")
	}
	req.Close = true
	// No proxy from the environment, which a JVM would ignore too.
	resp, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		if dead(err) {
			return err
		}
		return unsure{err}
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fmt.Errorf("it answers %s", resp.Status)
	case http.StatusNotFound:
		return unsure{errors.New("it answers 404 to /v1/config")}
	}
	return nil
}
