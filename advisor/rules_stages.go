package advisor

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/internal/units"
)

// heldUp returns how long a stage waited for a task that had far more to read than the others.
func heldUp(s eventlog.Stage) time.Duration {
	// Time alone would accuse a task that was slow while its JVM warmed up.
	excess := s.Largest.Time - s.Median.Time
	if s.Tasks.Succeeded < 3 || s.Largest.Records < 5*max(s.Median.Records, 200) || s.Largest.Time < 3*s.Median.Time || excess < time.Second {
		return 0
	}
	return excess
}

var skew = Rule{
	ID:     "skew",
	Doc:    "A task that read five times the median task's records, took three times as long, and so cost a second and 2% of the run.",
	Source: "Spark, OptimizeSkewedJoin",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		cost := func(s eventlog.Stage) float64 {
			if 50*heldUp(s) < run.Duration {
				return 0
			}
			return heldUp(s).Seconds()
		}
		return worst(run.Stages, cost, func(s eventlog.Stage) Finding {
			const splitting, threshold = "spark.sql.adaptive.skewJoin.enabled", "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
			f := Finding{Severity: Warning, Evidence: fmt.Sprintf("in %s, one task read %s records in %s, and the median of %d read %s in %s", stageName(s),
				thousands(s.Largest.Records), brief(s.Largest.Time), s.Tasks.Succeeded, thousands(s.Median.Records), brief(s.Median.Time))}
			var settings []string
			if !wasAdaptive(run) {
				settings = append(settings, adaptiveKey, "true")
			}
			if !wasOn(run, splitting, true) {
				settings = append(settings, splitting, "true")
			}
			if piece := s.Largest.Bytes / 8; s.Largest.Bytes < 2*sizeIn(run, threshold, 256<<20) {
				settings = append(settings, threshold, asSetting(piece), advisoryKey, asSetting(min(piece, sizeIn(run, advisoryKey, 64<<20))))
			}
			switch joins := slices.ContainsFunc(run.Joins, func(j eventlog.Join) bool { return j.Stage == s.ID && j.Type != "FullOuter" }); {
			case s.ShuffleReadBytes == 0:
				f.Message = "one file holds up its stage, since it is far larger than the others and cannot be split, as with gzip. Write smaller files, or Parquet"
			case joins && settings != nil && !before(run.Version, "3"):
				f.Message = "a hot key holds up a join. Adaptive execution splits such a partition, if it is large enough for its limits"
				return in.retune(f, settings...)
			default:
				f.Message = "a hot key holds up its stage. Filter it out if it is null or a placeholder, or else add a random salt to it and combine the results"
			}
			return f
		})
	}),
}

var spill = Rule{
	ID:     "spill",
	Doc:    "A stage that spilled 8 MiB or more to disk, and at least a tenth of what it read.",
	Source: "Spark, docs/tuning.md, Memory Usage of Reduce Tasks",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		cost := func(s eventlog.Stage) float64 {
			if s.SpilledBytes < 8<<20 || 10*s.SpilledBytes < s.InputBytes+s.ShuffleReadBytes {
				return 0
			}
			return float64(s.SpilledBytes)
		}
		return worst(run.Stages, cost, func(s eventlog.Stage) Finding {
			f := Finding{Severity: Warning, Message: "tasks had more data than memory, and sorted it on disk. ",
				Evidence: fmt.Sprintf("the %d tasks of %s spilled %s, which took %s in memory", s.Tasks.Ended(), stageName(s), units.Bytes(s.SpilledBytes), units.Bytes(s.SpilledMemory))}
			switch {
			case s.ShuffleReadBytes == 0:
				f.Message += "Read smaller splits, as with spark.sql.files.maxPartitionBytes, or give each core more memory"
			case heldUp(s) > 0 || s.Largest.Records > 5*s.Median.Records:
				f.Message += "More partitions will not help, since one key has most of the data"
			case !s.InQuery:
				f.Message += "Give the operation more partitions, or raise spark.default.parallelism"
			default:
				f.Message += "Use more partitions, and raise the number in a repartition that names one"
				// What was spilled is most of the data. Aim at half of a task's share of the memory.
				fraction, _ := strconv.ParseFloat(cmp.Or(run.Conf["spark.memory.fraction"], "0.6"), 64)
				share := max(int64(fraction*float64(run.Heap-300<<20))/max(coresEach(run), 1)/2, 1<<20)
				partitions := max(4*s.Tasks.Ended(), s.SpilledMemory/share)
				var settings []string
				if countIn(run, "spark.sql.shuffle.partitions", 200) < partitions {
					settings = append(settings, "spark.sql.shuffle.partitions", fmt.Sprint(partitions))
				}
				if piece := s.ShuffleReadBytes / max(partitions, 1); wasAdaptive(run) && piece < sizeIn(run, advisoryKey, 64<<20) { // or Spark merges them again
					settings = append(settings, advisoryKey, asSetting(piece))
				}
				if settings != nil {
					return in.retune(f, settings...)
				}
			}
			return f
		})
	}),
}

// coresEach returns the most cores of any executor.
func coresEach(run *eventlog.Run) (cores int64) {
	for _, e := range run.Executors {
		cores = max(cores, e.Cores)
	}
	return cores
}

var tinyTasks = Rule{
	ID:     "tiny-tasks",
	Doc:    "A stage of 200 or more tasks, and ten for each that ran at once, whose median is under 100 ms.",
	Source: "Spark, docs/tuning.md, Level of Parallelism; CoalesceShufflePartitions",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		cost := func(s eventlog.Stage) float64 {
			if s.Tasks.Succeeded < max(200, 10*run.PeakTasks) || s.Median.Time >= 100*time.Millisecond {
				return 0
			}
			return float64(s.Tasks.Succeeded)
		}
		return worst(run.Stages, cost, func(s eventlog.Stage) Finding {
			const coalescing = "spark.sql.adaptive.coalescePartitions.enabled"
			f := Finding{Severity: Info, Message: "starting these tasks costs about as much as their work. ",
				Evidence: fmt.Sprintf("%s has %s tasks, whose median ran for %s and read %s bytes", stageName(s), thousands(s.Tasks.Succeeded), s.Median.Time, thousands(s.Median.Bytes))}
			switch shuffled := s.ShuffleReadBytes > 0; {
			case !shuffled && s.InputBytes > 0:
				f.Message += "Compact the small files that they read"
			case shuffled && s.InQuery && !wasAdaptive(run) && !before(run.Version, "3"):
				f.Message += "Adaptive execution merges small partitions, except in a stream"
				return in.retune(f, adaptiveKey, "true")
			case shuffled && s.InQuery && !wasOn(run, coalescing, true):
				f.Message += "Let Spark merge small partitions"
				return in.retune(f, coalescing, "true")
			default:
				f.Message += "Use fewer partitions"
			}
			return f
		})
	}),
}

var broadcastJoin = Rule{
	ID:     "broadcast-join",
	Doc:    "A join that shuffled a side of 16 MiB or more, though the other was a tenth of it, and under 100 MiB and a twentieth of the heaps.",
	Source: "Spark, JoinSelectionHelper and LogicalQueryStageStrategy",
	Run: ofRun(func(in Input, run *eventlog.Run) []Finding {
		const static, adaptive = "spark.sql.autoBroadcastJoinThreshold", "spark.sql.adaptive.autoBroadcastJoinThreshold"
		// sides returns the one that may be broadcast, and the other.
		sides := func(j eventlog.Join) (small, large int64) {
			switch {
			case j.Type == "FullOuter":
				return 0, 0
			case j.Type == "RightOuter", (j.Type == "Inner" || j.Type == "Cross") && j.LeftBytes < j.RightBytes:
				return j.LeftBytes, j.RightBytes
			}
			return j.RightBytes, j.LeftBytes
		}
		limit := min(100<<20, run.Heap/20, sizeIn(run, "spark.driver.memory", 1<<30)/20)
		cost := func(j eventlog.Join) float64 {
			if small, large := sides(j); small > 0 && small <= limit && large >= max(10*small, 16<<20) {
				return float64(large)
			}
			return 0
		}
		return worst(run.Joins, cost, func(j eventlog.Join) Finding {
			small, large := sides(j)
			f := Finding{Severity: Info, Message: "a broadcast of the small side would spare the large one its sort. A BROADCAST hint spares it the shuffle too",
				Evidence: fmt.Sprintf("query %d joins %s with %s through a shuffle, in stage %d", j.Query, units.Bytes(large), units.Bytes(small), j.Stage)}
			allowed := sizeIn(run, adaptive, sizeIn(run, static, 10<<20))
			if run.Conf[adaptive] == "-1" || run.Conf[adaptive] == "" && run.Conf[static] == "-1" {
				allowed = 0
			}
			if !wasAdaptive(run) || before(run.Version, "3.2") || allowed >= small {
				return f
			}
			return in.retune(f, adaptive, asSetting(max(int64(1)<<bits.Len64(uint64(small+small/4)), 10<<20)))
		})
	}),
}

var unprunedScan = Rule{
	ID:     "unpruned-scan",
	Doc:    "A scan of ten files and 100,000 rows or more that ruled out no partition or file, and whose filter then dropped nine rows in ten.",
	Source: "Spark, FileSourceScanExec; Iceberg, SparkScan.supportedCustomMetrics",
	Run: ofRun(func(_ Input, run *eventlog.Run) []Finding {
		cost := func(s eventlog.Scan) float64 {
			if s.Pruned || s.Files < 10 || s.Rows < 100_000 || 10*s.Kept > s.Rows {
				return 0
			}
			return float64(s.Rows)
		}
		return worst(run.Scans, cost, func(s eventlog.Scan) Finding {
			return Finding{Severity: Info,
				Message:  "the scan read every file for a few rows. Filter on the partition column itself, with no function or cast around it, or else partition or sort the table by what is filtered on",
				Evidence: fmt.Sprintf("query %d read %s rows from all %s files of %s, and kept %s", s.Query, thousands(s.Rows), thousands(s.Files), s.Table, thousands(s.Kept))}
		})
	}),
}
