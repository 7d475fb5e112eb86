package krb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/jcmturner/gokrb5/v8/krberror"

	"github.com/slipway/slipway/internal/failover"
)

// The failures that are certain, whichever client meets them. Package launch/kerberos
// documents them.
var (
	ErrExpired        = errors.New("the ticket has expired")
	ErrClockSkew      = errors.New("this host's clock differs too much from the KDC's")
	ErrUnknownService = errors.New("the KDC does not know the service's principal")
	ErrRejected       = errors.New("the KDC does not accept this principal with this key")
)

// gokrb5 flattens its errors to text.
var kinds = []struct {
	err  error
	sign *regexp.Regexp
}{
	{ErrClockSkew, regexp.MustCompile(`KRB_AP_ERR_SKEW|KRB_AP_ERR_TKT_NYV|(?i:clock skew)`)},
	{ErrExpired, regexp.MustCompile(`KRB_AP_ERR_TKT_EXPIRED| expired at `)},
	{ErrUnknownService, regexp.MustCompile(`KDC_ERR_S_PRINCIPAL_UNKNOWN`)},
	{ErrRejected, regexp.MustCompile(`KDC_ERR_(C_PRINCIPAL_UNKNOWN|PREAUTH_FAILED|CLIENT_REVOKED|KEY_EXPIRED|NAME_EXP)|integrity (checksum incorrect|verification failed)`)},
}

// Classify returns [failover.ErrUnavailable] if no KDC has answered, and else what
// [Denied] does.
func Classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("kerberos: the KDC does not answer: %w", ctx.Err())
	case strings.Contains(err.Error(), krberror.NetworkingError):
		return failover.Unavailable(fmt.Errorf("kerberos: %w", err))
	}
	return Denied(err)
}

// Denied returns an [fs.ErrPermission], which may be one of the certain failures too.
// It hides its cause from [errors.Is], where a missing keytab would pass for a table's
// missing file.
func Denied(cause error) error {
	d := denial{text: "kerberos: " + cause.Error(), kinds: []error{fs.ErrPermission}}
	for _, kind := range kinds {
		if sign := kind.sign.FindString(d.text); sign != "" {
			if d.kinds = append(d.kinds, kind.err); strings.Contains(d.text, ": [Root cause") { // and five lines of wrapping
				what, _, _ := strings.Cut(d.text, ": [Root cause")
				d.text = fmt.Sprintf("%s: %s (%s)", what, kind.err, sign)
			}
			break
		}
	}
	return d
}

type denial struct {
	text  string
	kinds []error
}

func (d denial) Error() string   { return d.text }
func (d denial) Unwrap() []error { return d.kinds }

// Certain returns which of the certain failures an error is, or else nil.
func Certain(err error) error {
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			return kind.err
		}
	}
	return nil
}

var remedies = map[error]string{
	ErrExpired:        "Run kinit, or log in from a keytab",
	ErrClockSkew:      "Set this host's clock, and keep it right with NTP",
	ErrUnknownService: "Give the server by the host name in its principal, or correct that principal",
	ErrRejected:       "Check the principal's name, and export the keytab again if its password has changed",
}

// Remedy says what to do about an error that is [Certain], and else nothing.
func Remedy(err error) string { return remedies[Certain(err)] }
