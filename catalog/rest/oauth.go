package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/slipway/slipway/catalog"
)

// tokens holds the current bearer token.
type tokens struct {
	oauth  *OAuth // nil if there is no other token to be had
	ownURL string // the catalog's endpoint for tokens
	client *client

	lock    chan struct{} // a mutex that a context can interrupt
	token   string
	renewAt time.Time // zero if the token's end is not known
}

func newTokens(cfg Config, c *client) (*tokens, error) {
	t := &tokens{client: c, ownURL: cfg.URI + "/v1/oauth/tokens", lock: make(chan struct{}, 1), token: strings.TrimSpace(cfg.Token)}
	if cfg.OAuth == nil {
		return t, nil
	}
	t.oauth = new(*cfg.OAuth)
	var errs []error
	if t.oauth.ClientSecret == "" {
		errs = append(errs, errors.New("OAuth.ClientSecret is empty"))
	}
	if t.oauth.TokenURL != "" {
		_, err := hostOf("OAuth token URL", strings.Split(t.oauth.TokenURL, "?")[0])
		errs = append(errs, err)
	}
	t.oauth.TokenURL = cmp.Or(t.oauth.TokenURL, t.ownURL)
	return t, errors.Join(errs...)
}

// get returns a token other than the one that was refused. Concurrent callers
// share one login.
func (t *tokens) get(ctx context.Context, refused string) (string, error) {
	if t.oauth == nil {
		return t.token, nil
	}
	select {
	case t.lock <- struct{}{}:
		defer func() { <-t.lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if t.token == "" || t.token == refused || !t.renewAt.IsZero() && time.Now().After(t.renewAt) {
		if err := t.login(ctx); err != nil {
			return "", fmt.Errorf("get an OAuth token: %w", err)
		}
	}
	return t.token, nil
}

func (t *tokens) login(ctx context.Context) error {
	defer catalog.Connect.Begin(ctx)()
	o, form := t.oauth, url.Values{}
	for key, value := range map[string]string{
		"grant_type": "client_credentials", "client_id": o.ClientID, "client_secret": o.ClientSecret,
		"scope": cmp.Or(o.Scope, "catalog"), "audience": o.Audience, "resource": o.Resource,
	} {
		if value != "" {
			form.Set(key, value)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	if o.TokenURL == t.ownURL { // the headers are meant for the catalog, which may choose a realm by them
		req.Header = t.client.header.Clone()
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")

	var answer struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"`
	}
	asked := time.Now()
	err = t.client.do(req, &answer, o.ClientSecret, url.QueryEscape(o.ClientSecret))
	switch r, refused := errors.AsType[*refusal](err); {
	case refused && r.Unwrap() == nil: // OAuth says 400 to bad credentials, and a 404 is not about a table
		return fmt.Errorf("%s: %w", r.text, fs.ErrPermission)
	case err != nil:
		return err
	case answer.Token == "":
		return errors.New("the answer has no access_token")
	}
	t.token, t.renewAt = answer.Token, time.Time{}
	if seconds, _ := answer.Seconds.Float64(); seconds > 0 {
		t.renewAt = asked.Add(time.Duration(0.9 * min(seconds, 1e9) * float64(time.Second)))
	}
	return nil
}
