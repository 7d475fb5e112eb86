// Command install is a user's first program: it runs a job, and writes how that went to ClickHouse.
package main

import (
	"context"
	"log"
	"os"

	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/sink"
)

type row struct{ ID, State string }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	launcher := must(launch.New(launch.Config{Dir: "runs", WarmBytes: -1}))
	result := must(must(launcher.Start(ctx, must(launch.ParseArgs(os.Args[1:])))).Wait(ctx))

	out := must(sink.Open[row](ctx, sink.Config{DSN: os.Getenv("DSN"), Table: "runs"}))
	must(0, out.Write(ctx, row{result.ID, string(result.State)}))
	must(0, out.Close(ctx))
}
