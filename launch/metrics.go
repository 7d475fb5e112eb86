package launch

import (
	"go.opentelemetry.io/otel/metric"

	"github.com/slipway/slipway/internal/telemetry"
)

type metrics struct {
	runs, refusals, retries, late metric.Int64Counter
	active                        metric.Int64UpDownCounter
	firstTask                     metric.Float64Histogram
}

func newMetrics(provider metric.MeterProvider) (metrics, error) {
	m := telemetry.NewMeter(provider, "launch")
	return metrics{
		runs:      m.Counter("slipway.launch.runs", "{run}", "Runs that have ended, by state."),
		active:    m.Level("slipway.launch.run.active", "{run}", "Runs that have not ended."),
		refusals:  m.Counter("slipway.launch.refusals", "{job}", "Jobs that were refused, or could not be started."),
		retries:   m.Counter("slipway.launch.retries", "{attempt}", "Submits that were repeated."),
		late:      m.Counter("slipway.launch.late_runs", "{run}", "Runs whose first task was late, by the phase they were in."),
		firstTask: m.Seconds("slipway.launch.first_task.duration", "Time from submit to the first task.", 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1800),
	}, m.Err()
}
