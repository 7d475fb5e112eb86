package secret_test

import (
	"testing"

	"github.com/slipway/slipway/internal/secret"
)

func TestSecretIsMaskedAsProgramsPrintIt(t *testing.T) {
	for value, printed := range map[string][]string{
		`hu\sh`:      {`hu\sh`, `hu\\sh`, `hu%5Csh`},
		`h'u"sh`:     {`h'u\"sh`, `h\'u"sh`},
		"h\u00fcsh":  {`h\u00fcsh`},
		"hush\u00a0": {"hush"},
		"p%40ss%2Fw": {"p@ss/w"},
	} {
		for _, text := range printed {
			if got := secret.Redactor([]string{value, " "}).Replace("is " + text); got != "is "+secret.Mask {
				t.Errorf("%q is left as %q", value, got)
			}
		}
	}
}

func TestKeysAboutSecretsHoldNone(t *testing.T) {
	for _, key := range []string{"spark.x.token.ttl", "spark.x.tokenFile", "spark.x.password.path"} {
		if found := secret.In(key, "3600"); found != nil {
			t.Errorf("%s has the secrets %q", key, found)
		}
	}
}
