// Package lake reaches catalogs and storage as a job would.
package lake

import (
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/kerberos"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/site"
)

// Config returns the job's folder, its Kerberos login, and the AWS keys in its
// environment, which need not be this process's.
func Config(job launch.Job) auto.Config {
	cfg := auto.Config{Dir: job.Dir, Kerberos: kerberos.Config(site.Kerberos(job))}
	if id := job.Getenv("AWS_ACCESS_KEY_ID"); id != "" {
		cfg.AWSCredentials = credentials.NewStaticCredentialsProvider(id, job.Getenv("AWS_SECRET_ACCESS_KEY"), job.Getenv("AWS_SESSION_TOKEN"))
	}
	return cfg
}
