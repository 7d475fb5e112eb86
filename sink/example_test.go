package sink_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/slipway/slipway/sink"
)

func Example() {
	type Event struct {
		ID   uint64
		At   time.Time
		Kind string `ch:"event_kind"`
	}
	ctx := context.Background()
	out, err := sink.Open[Event](ctx, sink.Config{DSN: "clickhouse://localhost:9000/app", Table: "events"})
	if err != nil {
		log.Fatal(err) // for an unsafe table, it holds the statement that fixes it
	}
	if err := out.Write(ctx, Event{ID: 1, At: time.Now(), Kind: "click"}); err != nil {
		fmt.Println(err) // a *sink.WriteError[Event], with the rows that were not taken
	}
	if err := out.Close(ctx); err != nil {
		for _, failure := range out.Undelivered() {
			fmt.Println(len(failure.Rows), failure.Outcome, failure.Err)
		}
	}
}
