// Package steps feeds a catalog.Trace from the clients that adapters use.
package steps

import (
	"context"
	"net/http/httptrace"
	"sync"

	"github.com/slipway/slipway/catalog"
)

// TimeConnect returns the context for one HTTP request, whose time until it has a
// connection counts as [catalog.Connect]. Call end after the request.
func TimeConnect(ctx context.Context) (_ context.Context, end func()) {
	end = sync.OnceFunc(catalog.Connect.Begin(ctx))
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { end() }}), end
}
