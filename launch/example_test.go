package launch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/slipway/slipway/launch"
)

func ExampleParseScript() {
	job, err := launch.ParseScript(launch.Script{Name: "nightly.sh", Env: []string{"MEMORY=8g"}, Text: `
spark-submit --master yarn \
  --conf spark.executor.memory=4g \
  --executor-memory "$MEMORY" \
  etl.jar --day "$(date +%F)"`})
	if err != nil {
		log.Fatal(err)
	}
	memory, _ := job.Lookup("spark.executor.memory")
	fmt.Println(memory.Value, "from", memory.Pos)

	for _, unknown := range job.Unknowns() {
		fmt.Println(unknown.Text, "is unknown, since", unknown.Reason)
		job.Fill(unknown, "2026-12-01")
	}
	fmt.Println(job.Args)
	// Output:
	// 8g from nightly.sh:4
	// $(date +%F) is unknown, since it is the output of a command
	// [--day 2026-12-01]
}

func ExampleLauncher_Start() {
	ctx := context.Background()
	launcher, err := launch.New(launch.Config{}) // or auto.Config(), with preflight and the clusters
	if err != nil {
		log.Fatal(err)
	}
	defer launcher.Close(ctx)
	job := launch.Job{App: "etl.py"}
	job.Set("spark.master", "local[*]")
	run, err := launcher.Start(ctx, job)
	if err != nil {
		fmt.Println(err)
		return
	}
	for event := range run.Events(ctx) {
		fmt.Println(event.Elapsed, event)
	}
	result, err := run.Wait(ctx)
	fmt.Println(result.TimeToFirstTask, err)
}
