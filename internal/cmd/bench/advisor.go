//go:build unix

package main

import (
	"context"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/internal/rig/corpus"
)

func benchAdvisor(context.Context) error {
	jobs, err := corpus.Read("advisor/testdata/correct")
	if err != nil {
		return err
	}
	var alarms, suggestions float64
	for _, in := range jobs {
		for _, f := range advisor.Advise(in).Findings {
			if f.Severity == advisor.Info {
				suggestions++
				continue
			}
			note("%s", f)
			alarms++
		}
	}
	figure("advisor_false_alarms", alarms)
	figure("advisor_correct_jobs", float64(len(jobs)))
	figure("advisor_suggestions", suggestions)
	return nil
}
