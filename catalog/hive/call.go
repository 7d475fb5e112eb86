package hive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hive_metastore"

	"github.com/slipway/slipway/internal/hedge"
)

type client = hive_metastore.ThriftHiveMetastoreClient

const (
	// headStart is how long one metastore has to itself before the next is
	// asked too. All calls only read, so asking twice does no harm.
	headStart = time.Second

	callTimeout = time.Minute
)

// call returns the first answer that any metastore gives.
func call[T any](ctx context.Context, c *Catalog, ask func(*client) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return hedge.First(len(c.addrs), headStart, answered, func(i int) (T, error) { return callOne(ctx, c, c.addrs[i], ask) })
}

// callOne asks over a connection of its own. The generated client ignores its
// context, so closing the socket is what ends a call.
func callOne[T any](ctx context.Context, c *Catalog, addr string, ask func(*client) (T, error)) (value T, err error) {
	conn, err := c.cfg.Dial(ctx, "tcp", addr)
	if err != nil {
		return value, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	strict := true
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), &thrift.TConfiguration{TBinaryStrictRead: &strict})
	value, err = ask(hive_metastore.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)))
	switch {
	case err == nil || answered(err):
		return value, err
	case ctx.Err() != nil:
		return value, fmt.Errorf("%s accepts connections but does not answer: %w", addr, ctx.Err())
	}
	return value, fmt.Errorf("%s does not answer in plain Thrift: %w", addr, err)
}

// answered reports whether err is one that a metastore has sent.
func answered(err error) bool {
	e, ok := errors.AsType[thrift.TException](err)
	return ok && (e.TExceptionType() == thrift.TExceptionTypeCompiled || e.TExceptionType() == thrift.TExceptionTypeApplication)
}
