package checks

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// awsCredentials returns the keys in the job's environment, which need not be this
// process's. Nil leaves it to the SDK.
func (s subject) awsCredentials() aws.CredentialsProvider {
	if s.Getenv("AWS_ACCESS_KEY_ID") == "" {
		return nil
	}
	return credentials.NewStaticCredentialsProvider(s.Getenv("AWS_ACCESS_KEY_ID"), s.Getenv("AWS_SECRET_ACCESS_KEY"), s.Getenv("AWS_SESSION_TOKEN"))
}
