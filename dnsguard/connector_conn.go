package dnsguard

import (
	"context"
	"database/sql/driver"
	"errors"
)

// sqlConn learns from ResetSession that the pool lends it out, and from IsValid
// that it is back. Its other methods keep the driver's optional ones visible.
type sqlConn struct {
	driver.Conn
	*session
	tx context.Context // of a transaction, for a driver that cannot be reused after a cancelled one
}

func (c *sqlConn) Unwrap() driver.Conn { return c.Conn }

func (c *sqlConn) ResetSession(ctx context.Context) error {
	if !c.setBusy(true) {
		return driver.ErrBadConn
	}
	if conn, ok := c.Conn.(driver.SessionResetter); ok {
		return conn.ResetSession(c.into(ctx))
	}
	return nil
}

func (c *sqlConn) IsValid() bool {
	conn, validates := c.Conn.(driver.Validator)
	valid := (!validates || conn.IsValid()) && (c.tx == nil || c.tx.Err() == nil)
	c.tx = nil
	return c.setBusy(false) && valid
}

func (c *sqlConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	// database/sql keeps a connection after a cancelled transaction only if it
	// has both of these, and now sees ours.
	if _, ok := c.Conn.(interface {
		driver.SessionResetter
		driver.Validator
	}); !ok {
		c.tx = ctx
	}
	if conn, ok := c.Conn.(driver.ConnBeginTx); ok {
		return conn.BeginTx(c.into(ctx), opts)
	}
	if opts != (driver.TxOptions{}) {
		return nil, errors.New("the driver supports neither isolation levels nor read-only transactions")
	}
	return c.Begin()
}

func (c *sqlConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if conn, ok := c.Conn.(driver.ConnPrepareContext); ok {
		return conn.PrepareContext(c.into(ctx), query)
	}
	return c.Prepare(query)
}

func (c *sqlConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if conn, ok := c.Conn.(driver.ExecerContext); ok {
		return conn.ExecContext(c.into(ctx), query, args)
	}
	return nil, driver.ErrSkip
}

func (c *sqlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if conn, ok := c.Conn.(driver.QueryerContext); ok {
		return conn.QueryContext(c.into(ctx), query, args)
	}
	return nil, driver.ErrSkip
}

func (c *sqlConn) Ping(ctx context.Context) error {
	if conn, ok := c.Conn.(driver.Pinger); ok {
		return conn.Ping(c.into(ctx))
	}
	return nil
}

func (c *sqlConn) CheckNamedValue(v *driver.NamedValue) error {
	if conn, ok := c.Conn.(driver.NamedValueChecker); ok {
		return conn.CheckNamedValue(v)
	}
	return driver.ErrSkip
}
