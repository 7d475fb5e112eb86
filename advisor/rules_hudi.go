package advisor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/advisor/internal/keys"
)

var hudiClustering = Rule{
	ID:     "hudi-clustering",
	Doc:    "Clustering that nothing turns on, or whose settings contradict each other.",
	Source: "Hudi, HoodieClusteringConfig and its Builder.validate",
	Run: func(in Input) (findings []Finding, _ error) {
		const plan = "hoodie.clustering.plan.strategy."
		hudi := in.hudi()
		inline, scheduled := hudi["hoodie.clustering.inline"], hudi["hoodie.clustering.schedule.inline"]
		if inline.is("true") && scheduled.is("true") {
			findings = append(findings, scheduled.finding(Error, "Hudi refuses this beside hoodie.clustering.inline=true, which both schedules and runs clustering"))
		}
		on := inline.is("true") || scheduled.is("true") || hudi["hoodie.clustering.async.enabled"].is("true") || in.runsHudiUtility()
		names := slices.Sorted(maps.Keys(hudi))
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, plan) && keys.Hudi.Has(name) }); i >= 0 && !on {
			// Options of a write are all there is to it. Settings may serve a CALL too.
			severity := map[bool]Severity{true: Warning, false: Info}[hudi[names[i]].inCode]
			findings = append(findings, hudi[names[i]].finding(severity, "this shapes a plan, but nothing here turns clustering on. Set hoodie.clustering.inline, "+
				".schedule.inline or .async.enabled, or run clustering as a job of its own. No setting triggers it by a count of files"))
		}
		limit, target := hudi[plan+"small.file.limit"], hudi[plan+"target.file.max.bytes"]
		small, _ := limit.number()
		large, _ := target.number()
		if small, large = cmp.Or(small, 300<<20), cmp.Or(large, 1<<30); small > large && (on || limit.set()) {
			findings = append(findings, cmp.Or(limit, target).finding(Warning,
				fmt.Sprintf("files of up to %d MiB count as small, and clustering makes files of %d MiB, so each run rewrites the last one's", small>>20, large>>20)))
		}
		return findings, nil
	},
}

const lockPrefix = "hoodie.write.lock."

// lockNeeds gives the keys without which a provider fails, by a part of its class's name.
var lockNeeds = map[string][]string{
	"ZookeeperBasedLockProvider": {"zookeeper.url", "zookeeper.base_path"},
	"HiveMetastoreBased":         {"hivemetastore.database", "hivemetastore.table"},
}

var hudiLocks = Rule{
	ID:     "hudi-locks",
	Doc:    "Several writers, or a clustering job beside a writer, without a lock that they share.",
	Source: "Hudi, docs/concurrency_control.md and HoodieLockConfig",
	Run: func(in Input) (findings []Finding, _ error) {
		hudi := in.hudi()
		mode, provider := hudi["hoodie.write.concurrency.mode"], hudi[lockPrefix+"provider"]
		shared := mode.set() && !mode.is("single_writer")
		// A file or the table's own configuration may hold the rest.
		unseen := slices.Contains(in.Job.Args, "--props") || !mode.inCode && !provider.inCode
		severity := map[bool]Severity{true: Info, false: Warning}[unseen]
		class, _ := in.Job.Flag("--class")
		switch {
		case !provider.set() && hudi[lockPrefix+"zookeeper.url"].set() && !before("0.15", in.versionOf("hudi")): // the default before 1.0
		case shared && !provider.set():
			findings = append(findings, mode.finding(severity, "several writers need a lock. Set "+lockPrefix+"provider, the same for all of them"))
		case shared && strings.HasSuffix(provider.text(), "InProcessLockProvider"):
			findings = append(findings, provider.finding(Info, "this lock holds within one JVM, and protects nothing against another job"))
		case strings.HasSuffix(class, ".HoodieClusteringJob") && !provider.set():
			findings = append(findings, Finding{Severity: Info, Pos: in.Job.Pos, Evidence: "--class " + class,
				Message: "beside a writer, this job is a second one. Both then need hoodie.write.concurrency.mode=optimistic_concurrency_control and the same " + lockPrefix + "provider"})
		case provider.set() && !mode.set() && !strings.HasSuffix(provider.text(), "InProcessLockProvider"):
			findings = append(findings, provider.finding(Info, "a lock alone does not make writers check for conflicts. For several, set hoodie.write.concurrency.mode=optimistic_concurrency_control"))
		}
		if path := cmp.Or(in.option("path"), hudi["hoodie.base.path"], hudi[lockPrefix+"filesystem.path"]); strings.HasSuffix(provider.text(), "FileSystemBasedLockProvider") &&
			(strings.HasPrefix(path.text(), "s3") || strings.HasPrefix(path.text(), "gs:")) {
			findings = append(findings, provider.finding(Error, "this lock needs files that are created atomically, and Hudi refuses it on S3 and GCS"))
		}
		for _, name := range slices.Sorted(maps.Keys(lockNeeds)) {
			for _, key := range lockNeeds[name] {
				if strings.Contains(provider.text(), name) && !hudi[lockPrefix+key].set() {
					findings = append(findings, provider.finding(severity, "this lock needs "+lockPrefix+key))
					break
				}
			}
		}
		return findings, nil
	},
}
