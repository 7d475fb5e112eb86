package rest

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
)

// Config configures a [Catalog].
type Config struct {
	// URI is the server's, without /v1, such as https://host/api/catalog. It is required.
	URI string

	// Warehouse chooses one of the server's catalogs. The default is the server's choice.
	Warehouse string

	// Prefix goes into each path after /v1, unless the server overrides it. The
	// default is the server's.
	Prefix string

	// Token is a bearer token. Without one, and without OAuth, requests are anonymous.
	Token string

	// OAuth gets tokens, and new ones when they expire or are refused. It takes
	// over from a Token that is refused.
	OAuth *OAuth

	// Header is added to every request to the catalog.
	Header http.Header

	// TLS is for private authorities and client certificates. The default is the system's.
	TLS *tls.Config

	// Timeout bounds a call to the server, with its retries. The default is 30 s.
	Timeout time.Duration

	// Dial makes all connections. The default is a [net.Dialer]. The proxy
	// variables of the environment apply.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// Storage reads the tables' files. The default is [storage.Local].
	Storage storage.FS

	// StorageFor, if set, chooses the storage of each table instead, from the
	// properties that the server sends for it. Those include credentials, such as
	// s3.access-key-id, if Header has X-Iceberg-Access-Delegation: vended-credentials.
	StorageFor func(properties map[string]string) (storage.FS, error)

	// Summaries spares reading a manifest twice. The default is 32 MiB of this
	// catalog's own.
	Summaries *iceberg.Summaries

	// Logger is told when the server goes down or comes back. Nil means off.
	Logger *slog.Logger

	// MeterProvider gets the metrics. Nil means off.
	MeterProvider metric.MeterProvider
}

// OAuth is a login with client credentials.
type OAuth struct {
	// ClientSecret is required. Some servers want no ClientID.
	ClientID, ClientSecret string

	// TokenURL is where tokens come from. The default is the catalog's /v1/oauth/tokens.
	TokenURL string

	// Scope is asked for. The default is "catalog".
	Scope string

	// Audience and Resource are sent if they are set.
	Audience, Resource string
}

// hostOf does not quote a bad URI, which may hold a password.
func hostOf(field, uri string) (string, error) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(uri, "?#") {
		return "", fmt.Errorf("the %s is not a URL such as https://host:8181/path, without a user or a query", field)
	}
	return u.Host, nil
}
