package sink_test

import (
	"testing"
	"time"

	"github.com/slipway/slipway/internal/rig/chaos"
	"github.com/slipway/slipway/internal/rig/chtest"
)

// This is the short form. `make bench ONLY=sink` runs the long one.
func TestChaos(t *testing.T) {
	chtest.Need(t)
	for name, plan := range map[string]chaos.Plan{
		"replicas":          {Seed: 1, Faults: 50, Protocol: chtest.Native},
		"independent nodes": {Seed: 2, Faults: 50, Protocol: chtest.HTTP, Independent: true},
		"impatient":         {Seed: 3, Faults: 50, Protocol: chtest.Native, Independent: true, RetryFor: 50 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := chaos.Run(t.Context(), t.TempDir(), plan)
			must(t, err)
			t.Logf("%+v", result)
			givenBack := result.NotWritten + result.Unknown
			if result.Lost+result.Duplicated+result.Stray > 0 || result.Acknowledged == 0 || (givenBack > 0) != (plan.RetryFor > 0) {
				t.Error("the audit has failed")
			}
		})
	}
}
