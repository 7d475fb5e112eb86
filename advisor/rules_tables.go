package advisor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/slipway/slipway/catalog"
)

var errNoTables = errors.New("no table's health is known")

// eachTable makes a rule of a function that returns a suggestion with what it has seen, or nothing.
func eachTable(look func(catalog.Health) (message, seen string)) func(Input) ([]Finding, error) {
	return func(in Input) (findings []Finding, _ error) {
		if len(in.Tables) == 0 {
			return nil, errNoTables
		}
		for _, t := range in.Tables {
			if message, seen := look(t); message != "" {
				findings = append(findings, Finding{Severity: Info, Message: message, Evidence: fmt.Sprintf("%s has %s, at snapshot %s", t.Location, seen, t.Snapshot)})
			}
		}
		return findings, nil
	}
}

var smallFiles = Rule{
	ID:     "small-files",
	Doc:    "A table with more than 100 small files in partitions that have at least five, which compaction can merge.",
	Source: "Iceberg, docs/spark-procedures.md, rewrite_data_files",
	Run: eachTable(func(t catalog.Health) (message, seen string) {
		var files, partitions int64
		for _, p := range t.Partitions {
			if p.SmallFiles >= 5 {
				files, partitions = files+p.SmallFiles, partitions+1
			}
		}
		if files <= 100 {
			return "", ""
		}
		return "a job that reads this table plans and opens many small files. Compact it",
			fmt.Sprintf("%s files under %d MiB in %s partitions", thousands(files), catalog.SmallFile>>20, thousands(partitions))
	}),
}

var deleteFiles = Rule{
	ID:     "delete-files",
	Doc:    "A table with more than 100 delete or log files, and at least three for every ten data files.",
	Source: "Iceberg, docs/spark-procedures.md, rewrite_position_delete_files; Hudi, docs/compaction.md",
	Run: eachTable(func(t catalog.Health) (message, seen string) {
		if merged := t.DeleteFiles + t.LogFiles; merged > 100 && 10*merged >= 3*t.Files {
			return "each read of this table merges many changes. Compact it", fmt.Sprintf("%s delete or log files for %s data files", thousands(merged), thousands(t.Files))
		}
		return "", ""
	}),
}

var tableMetadata = Rule{
	ID:     "table-metadata",
	Doc:    "More than 500 manifests with few files each, more than 500 Iceberg snapshots, or more than 10,000 partitions that are mostly small.",
	Source: "Iceberg, docs/maintenance.md; Delta, PROTOCOL.md on checkpoints",
	Run: func(in Input) (findings []Finding, err error) {
		for _, look := range []func(catalog.Health) (string, string){manyManifests, manySnapshots, manyPartitions} {
			var found []Finding
			found, err = eachTable(look)(in)
			findings = append(findings, found...)
		}
		return findings, err
	},
}

func manyManifests(t catalog.Health) (message, seen string) {
	if t.Manifests <= 500 || t.Files > 1000*int64(t.Manifests) {
		return "", ""
	}
	remedy := map[catalog.Format]string{catalog.Iceberg: "Call rewrite_manifests", catalog.Delta: "Write checkpoints more often"}[t.Format]
	return "planning opens many small metadata files. " + remedy, fmt.Sprintf("%s manifests for %s files", thousands(int64(t.Manifests)), thousands(t.Files))
}

func manySnapshots(t catalog.Health) (message, seen string) {
	if t.Format != catalog.Iceberg || t.Snapshots <= 500 {
		return "", ""
	}
	return "every load reads all snapshots, and every commit writes them again. Call expire_snapshots", thousands(int64(t.Snapshots)) + " snapshots"
}

func manyPartitions(t catalog.Health) (message, seen string) {
	n := int64(len(t.Partitions))
	if n <= 10_000 || t.Bytes/n >= catalog.SmallFile {
		return "", ""
	}
	return "the partitions are too small for compaction to help. Partition the table more coarsely", fmt.Sprintf("%s partitions of %s KiB on average", thousands(n), thousands(t.Bytes/n>>10))
}

var wideSchema = Rule{
	ID:     "wide-schema",
	Doc:    "A table with more than 1,000 columns.",
	Source: "Iceberg, TableProperties.METRICS_MAX_INFERRED_COLUMN_DEFAULTS; Delta, delta.dataSkippingNumIndexedCols",
	Run: eachTable(func(t catalog.Health) (message, seen string) {
		if t.Columns <= 1000 {
			return "", ""
		}
		return "select only the columns that you need. By default Iceberg keeps statistics for the first 100 and Delta for the first 32, so a filter on a later one skips no file",
			thousands(int64(t.Columns)) + " columns"
	}),
}

var rowFormat = Rule{
	ID:     "row-format",
	Doc:    "A table that is mostly in a row format, or a job whose default format is text.",
	Source: "Spark, docs/sql-data-sources.md; Iceberg, spec.md on data file metrics",
	Run: func(in Input) ([]Finding, error) {
		const message = "a query reads all columns of such files, and cannot skip rows by their statistics. Use Parquet or ORC"
		findings, err := eachTable(func(t catalog.Health) (_, seen string) {
			if rows := t.FileFormats.Avro + t.FileFormats.Other; 2*rows > t.Files {
				return message, fmt.Sprintf("%s of %s files in neither Parquet nor ORC", thousands(rows), thousands(t.Files))
			}
			return "", ""
		})(in)
		for _, v := range []value{in.setting("spark.sql.sources.default"), in.option("format")} {
			if slices.ContainsFunc([]string{"csv", "json", "text", "xml"}, v.is) {
				findings = append(findings, v.finding(Info, message))
			}
		}
		return findings, err
	},
}

// planningBytes estimates the heap that a driver needs to plan a scan of whole tables. It
// keeps a task for each file, with its path and its partition, and a serialized copy.
func planningBytes(tables []catalog.Health) (bytes int64) {
	for _, t := range tables {
		bytes += 2 << 10 * (t.Files + t.DeleteFiles + t.LogFiles)
	}
	return bytes
}

var planningMemory = Rule{
	ID:     "planning-memory",
	Doc:    "A driver whose heap is less than twice what a scan of the whole tables may take to plan, at an estimated 2 KiB for each file.",
	Source: "Iceberg, SparkPartitioningAwareScan.tasks",
	Run: func(in Input) ([]Finding, error) {
		if len(in.Tables) == 0 {
			return nil, errNoTables
		}
		heap, needed := in.driverHeap(), planningBytes(in.Tables)
		if heap == unknownHeap && !in.has("spark.driver.memory") {
			heap = 1 << 30
		}
		if 2*needed <= heap {
			return nil, nil
		}
		return []Finding{{
			Severity: Info, Key: "spark.driver.memory", Pos: in.setting("spark.driver.memory").Pos,
			Message:  fmt.Sprintf("unless its filters rule most files out, the driver may run out of memory while it plans. Give it %dg, or compact the tables", 2*needed>>30+1),
			Evidence: fmt.Sprintf("the tables have %s files, and the driver has %s MiB", thousands(needed>>11), thousands(heap>>20)),
		}}, nil
	},
}
