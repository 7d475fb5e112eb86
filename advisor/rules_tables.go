package advisor

import (
	"errors"
	"fmt"

	"github.com/slipway/slipway/catalog"
)

var smallFiles = Rule{
	ID:     "small-files",
	Doc:    "A table with more than 100 small files, and at least five to a partition.",
	Source: "Iceberg, docs/docs/spark-procedures.md, rewrite_data_files",
	Run: func(in Input) ([]Finding, error) {
		if len(in.Tables) == 0 {
			return nil, errors.New("no table's health is known")
		}
		var findings []Finding
		for _, t := range in.Tables {
			// Compaction cannot merge the files of different partitions.
			if t.SmallFiles > 100 && t.SmallFiles >= 5*int64(len(t.Partitions)) {
				findings = append(findings, Finding{
					Severity: Info,
					Message:  "a job that reads this table plans and opens many small files. Compact it",
					Evidence: fmt.Sprintf("%s has %d files under %d MiB in %d partitions, at snapshot %s",
						t.Location, t.SmallFiles, catalog.SmallFile>>20, len(t.Partitions), t.Snapshot),
				})
			}
		}
		return findings, nil
	},
}
