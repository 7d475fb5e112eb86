// Package kerberos gets each run a fresh ticket from a keytab, and checks tickets. It
// needs neither cgo nor kinit.
package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"

	"github.com/slipway/slipway/internal/detach"
	"github.com/slipway/slipway/internal/krb"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/private"
	"github.com/slipway/slipway/launch/internal/site"
)

// The causes of a verdict, and so of a [launch.RefusedError]. The catalog's adapters
// return them too.
var (
	// ErrExpired says that the ticket has expired, or will too soon.
	ErrExpired = krb.ErrExpired

	// ErrClockSkew says that this host's clock is more than 5 minutes off the KDC's.
	ErrClockSkew = krb.ErrClockSkew

	// ErrUnknownService is Java's "Server not found in Kerberos database". It is about
	// the server's name, and no new ticket mends it.
	ErrUnknownService = krb.ErrUnknownService

	// ErrRejected says that the KDC does not know the principal, has locked it, or has
	// another key for it than the keytab.
	ErrRejected = krb.ErrRejected
)

// A Keytab is where logins come from. The zero value takes each job's own: the one
// in its script's kinit -kt, or else its --keytab on a secured cluster.
type Keytab struct {
	// Path is the keytab for all jobs.
	Path string

	// Principal is the name to log in as. The default is the keytab's first.
	Principal string

	// Conf is the path of krb5.conf. The default is the one in the job's Java options,
	// or else $KRB5_CONFIG, or else /etc/krb5.conf.
	Conf string
}

// Login is a [launch.Config.Login]. With a job's --keytab, by which Spark can log in
// itself, only one of the errors above refuses the job.
func (k Keytab) Login(ctx context.Context, job launch.Job, cache string) launch.Verdict {
	own, failure := site.Kerberos(job), launch.Failed
	if k.Conf = cmp.Or(k.Conf, own.Conf); k.Path == "" {
		k.Path, k.Principal = kinitOf(job)
	}
	if conf, _ := site.Settings(job); k.Path == "" && site.Secured(conf) {
		k.Path, k.Principal, failure = own.Keytab, own.Principal, launch.Warned
	}
	if k.Path == "" {
		return launch.Verdict{}
	}
	tickets, err := detach.Call(ctx, func() (*credentials.CCache, error) {
		conf, err := krb.LoadConf(k.Conf)
		if err != nil {
			return nil, err
		}
		return krb.FromKeytab(conf, k.Path, k.Principal)
	})
	if err = krb.Classify(ctx, err); err == nil {
		err = private.WriteFile(cache, krb.Marshal(tickets))
	}
	if err != nil {
		return refusal(err, failure)
	}
	return launch.Verdict{Status: launch.Passed, Detail: describe(tickets.Credentials[0])}
}

// refusal is a failure if the error is certain, and else has the given status.
func refusal(err error, status launch.Status) launch.Verdict {
	if krb.Certain(err) != nil {
		status = launch.Failed
	}
	return launch.Verdict{Status: status, Detail: err.Error(), Remedy: krb.Remedy(err), Err: krb.Certain(err)}
}

func describe(tgt *credentials.Credential) string {
	return fmt.Sprintf("the ticket of %s@%s is valid for %s", tgt.Client.PrincipalName.PrincipalNameString(), tgt.Client.Realm, time.Until(tgt.EndTime).Round(time.Second))
}

// kinitOf reads the last kinit with a keytab in a job's script.
func kinitOf(job launch.Job) (keytab, principal string) {
	for _, command := range job.Skipped {
		if path.Base(command.Name) != "kinit" {
			continue
		}
		var file, name string
		for i := 0; i < len(command.Args); i++ {
			options, isOption := strings.CutPrefix(command.Args[i], "-")
			at := strings.IndexAny(options, "tlsrcSXTI") // the letters that take a value
			switch {
			case !isOption:
				name = command.Args[i]
			case at >= 0 && !strings.HasPrefix(options, "-"):
				value := options[at+1:]
				if value == "" && i+1 < len(command.Args) {
					i++
					value = command.Args[i]
				}
				if options[at] == 't' {
					file = value
				}
			}
		}
		if file != "" {
			keytab, principal = job.Path(strings.TrimPrefix(file, "FILE:")), name
		}
	}
	return keytab, principal
}
