package sink

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var (
	// ErrClosed is the cause for rows that came too late for a closed sink.
	ErrClosed = errors.New("sink: the sink is closed")

	// ErrUndelivered says that the sink has given up on some rows.
	// [Sink.Undelivered] returns them.
	ErrUndelivered = errors.New("sink: rows were not delivered")
)

// An Outcome is what is known of rows that were not acknowledged.
type Outcome string

const (
	// NotWritten rows are certainly not in the table. It is safe to write them
	// again.
	NotWritten Outcome = "not written"

	// Unknown rows may be in the table, all or some of them, or arrive there
	// later. To write them again may duplicate them.
	Unknown Outcome = "outcome unknown"
)

// A Failure is rows that go back to the caller, and why.
type Failure[T any] struct {
	Rows    []T
	Outcome Outcome
	Err     error

	// Key is that of [Sink.SendKeyed], if the rows came with one.
	Key string
}

// A WriteError holds the rows that a Write did not take. All are [NotWritten],
// and none will appear in [Sink.Undelivered].
type WriteError[T any] struct {
	Failures []Failure[T]
}

func (e *WriteError[T]) Error() string { return "sink: write: " + summarize(e.Failures).Error() }

// Unwrap returns the causes.
func (e *WriteError[T]) Unwrap() []error { return summarize(e.Failures).causes }

// A summary describes failures without holding their rows.
type summary struct {
	rows   map[Outcome]int
	causes []error
}

func summarize[T any](failures []Failure[T]) *summary {
	s := &summary{}
	for _, f := range failures {
		s.add(count(f.Rows), f.Outcome, f.Err)
	}
	return s
}

func (s *summary) add(rows int, outcome Outcome, cause error) {
	if s.rows == nil {
		s.rows = map[Outcome]int{}
	}
	s.rows[outcome] += rows
	s.causes = append(s.causes, cause)
}

// count looks inside the record batches of package arrowrows.
func count[T any](rows []T) (n int) {
	if !reflect.TypeFor[T]().Implements(reflect.TypeFor[recordBatch]()) {
		return len(rows)
	}
	for _, row := range rows {
		n += int(any(row).(recordBatch).NumRows())
	}
	return n
}

type recordBatch interface {
	NumRows() int64
	NumCols() int64
}

func (s *summary) Unwrap() []error { return s.causes }

func (s *summary) Error() string {
	var counts, causes []string
	for _, outcome := range []Outcome{NotWritten, Unknown} {
		if n := s.rows[outcome]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d row(s) %s", n, outcome))
		}
	}
	for _, err := range s.causes {
		if text := err.Error(); !slices.Contains(causes, text) {
			if len(causes) == 3 {
				causes = append(causes, "and more")
				break
			}
			causes = append(causes, text)
		}
	}
	return strings.Join(counts, ", ") + ": " + strings.Join(causes, "; ")
}
