package kerberos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"

	"github.com/slipway/slipway/internal/krb"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/site"
)

// Ticket returns the check "ticket": the job's ticket cache will be valid for at least
// so long. A job with a --keytab needs none.
func Ticket(job launch.Job, lifetime time.Duration) launch.Check {
	return launch.Check{Name: "ticket", Run: func(context.Context) launch.Verdict {
		login := site.Kerberos(job)
		switch {
		case login.Keytab != "":
			return launch.Verdict{Status: launch.Passed, Detail: "Spark logs in from " + login.Keytab}
		case job.Getenv("HADOOP_TOKEN_FILE_LOCATION") != "":
			return launch.Verdict{Status: launch.Skipped, Detail: "the job has delegation tokens"}
		}
		cache, err := krb.ReadCache(login.Cache)
		if errors.Is(err, errors.ErrUnsupported) {
			return launch.Verdict{Status: launch.Skipped, Detail: err.Error()}
		}
		var tgt *credentials.Credential
		if err == nil {
			tgt, err = krb.Ticket(cache)
		}
		switch {
		case err != nil:
			return refusal(krb.Denied(err), launch.Failed)
		case time.Until(tgt.AuthTime) > 5*time.Minute:
			return refusal(fmt.Errorf("the ticket was issued %s from now: %w", time.Until(tgt.AuthTime).Round(time.Second), ErrClockSkew), launch.Failed)
		case time.Until(tgt.EndTime) < lifetime:
			return launch.Verdict{Status: launch.Failed, Detail: fmt.Sprint(describe(tgt), ", and the job needs ", lifetime), Remedy: krb.Remedy(ErrExpired), Err: ErrExpired}
		}
		return launch.Verdict{Status: launch.Passed, Detail: describe(tgt)}
	}}
}
