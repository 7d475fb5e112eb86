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

// A consumer advances its offset once the rows are committed. If it crashes
// before that, the replay of the same range is dropped.
func ExampleSink_SendKeyed() {
	ctx := context.Background()
	out, err := sink.Open[map[string]any](ctx, sink.Config{DSN: "clickhouse://localhost:9000/app", Table: "orders"})
	if err != nil {
		log.Fatal(err)
	}
	defer out.Close(ctx)

	rows := []map[string]any{{"id": 1200, "total": "19.90"}, {"id": 1201, "total": "5.00"}}
	receipt, err := out.SendKeyed(ctx, "orders/3/1200-1201", rows...)
	if err == nil {
		err = receipt.Wait(ctx)
	}
	if err == nil {
		fmt.Println("next offset: 1202")
	}
}
