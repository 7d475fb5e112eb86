package advisor_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/launch"
)

// A job that gets as far as looking for its class has passed spark-submit's own checks.
func TestSparkRefusesTheJobAndTakesItsFix(t *testing.T) {
	spark := sparktest.Need(t)
	for options, refusal := range map[string]string{
		"--master local --executor-memory 1.5g":       "Executor memory must be a positive number",
		"--master local --driver-memory 512":          "Too small maximum heap",
		"--master local --driver-java-options -Xmx1g": "Not allowed to specify max heap",
		`\ --master local \`:                          "Exception",
	} {
		job := parse(t, "spark-submit "+options+" --class Absent spark-internal")
		if !advisor.Advise(advisor.Input{Job: job}).Has(advisor.Error) {
			t.Errorf("%s has no error", job)
		}
		for want, job := range map[string]launch.Job{refusal: job, "Failed to load class Absent": fix(t, advisor.Input{Job: job}).Job} {
			if out, _ := spark.Submit(t.Context(), t.TempDir(), job.Arguments()...); !strings.Contains(out, want) {
				t.Errorf("%s does not print %q:\n%s", job, want, out)
			}
		}
	}
}
