package advisor_test

import (
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/launch"
)

var spark35 = launch.Installation{Version: "3.5.5", Scala: "2.12"}

func Example() {
	job, err := launch.ParseScript(launch.Script{Name: "job.sh", Text: "spark-submit --driver-memory 1.5g etl.py"})
	if err != nil {
		log.Fatal(err)
	}
	report := advisor.Advise(advisor.Input{Job: job})
	fmt.Println(report.Findings[0])
	fmt.Println(report.Apply(job))
	// Output:
	// job.sh:1: error: Spark takes a size as a whole number and then k, m, g or t [bad-memory]
	//     seen:   --driver-memory 1.5g
	//     fix:    set spark.driver.memory=1536m
	//     source: Spark, JavaUtils.byteStringAs
	// spark-submit --driver-memory 1536m etl.py
}

func parse(t *testing.T, text string) launch.Job {
	t.Helper()
	job, err := launch.ParseScript(launch.Script{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func summary(r advisor.Report) []string {
	var list []string
	for _, f := range r.Findings {
		list = append(list, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return list
}

func TestRules(t *testing.T) {
	const (
		runtime = "org.apache.iceberg:iceberg-spark-runtime-"
		lake    = " --conf spark.sql.catalog.lake"
		catalog = lake + "=org.apache.iceberg.spark.SparkCatalog" + lake + ".type=hadoop"
	)
	for _, c := range []struct {
		script string
		want   []string // an unexpected finding fails the test too
		fixed  string   // a part of the fixed job, which then has no findings
	}{
		{"spark-submit --master yarn --executor-memory 8G --driver-memory 512 --conf spark.myteam.region=emea --packages " + runtime + "3.5_2.12:1.10.1" + catalog + " a.jar --conf app.ini", nil, ""},
		{`spark-submit --driver-memory "$(size)" --conf spark.token=hush a.py`, nil, ""},
		{`spark-submit \ --master yarn \ --conf spark.a=b \ a.jar`, []string{"error broken-continuation"}, ""},
		{"spark-submit --master yarn \\ \n  --conf spark.a=b \\\n  a.jar", []string{"error broken-continuation", "error broken-continuation"}, ""},
		{"spark-submit a.py --conf spark.secret=hush", []string{"warning option-after-application", "warning exposed-secret"}, ""},
		{"kinit -kt k me\nspark-submit a.py", []string{"info skipped-command"}, ""},
		{"spark-submit --conf hoodie.clustering.inline=true --conf fs.s3a.secret.key=hush a.py", []string{"warning dropped-key", "warning dropped-key"}, ""},
		{"spark-submit --conf spark.executor.memory=4Gi a.py", []string{"error bad-memory"}, "spark.executor.memory=4096m"},
		{"spark-submit --conf spark.executor.memory=lots a.py", []string{"error bad-memory"}, ""},
		{"spark-submit --master local --executor-memory 1.5g a.py", []string{"error bad-memory"}, "1536m"},
		{"spark-submit --driver-java-options -Ddb.password=hush a.py --token hush", []string{"warning exposed-secret", "warning exposed-secret"}, ""},
		{"spark-submit --packages a:b:1," + runtime + "3.3_2.12:1.4.3 a.py", []string{"error iceberg-runtime"}, "a:b:1," + runtime + "3.5_2.12:1.6.1"},
		{"spark-submit --packages " + runtime + "3.5_2.13:1.10.1 a.py", []string{"error iceberg-runtime"}, runtime + "3.5_2.12:1.10.1"},
		{"spark-submit --jars /opt/iceberg-spark-runtime-4.0_2.13-1.10.1.jar a.py", []string{"error iceberg-runtime"}, ""},
		{"spark-submit" + catalog + lake + ".catalog-impl=org.apache.iceberg.jdbc.JdbcCatalog a.py", []string{"error catalog-type-and-impl"}, ""},
		{"spark-submit" + catalog + lake + ".catalog-impl=org.apache.iceberg.hadoop.HadoopCatalog a.py", []string{"error catalog-type-and-impl"}, "HadoopCatalog"},
	} {
		job := parse(t, c.script)
		report := advisor.Advise(advisor.Input{Job: job, Spark: spark35})
		if got := summary(report); !slices.Equal(got, c.want) {
			t.Errorf("%s\n\tgot %q, want %q", c.script, got, c.want)
		}
		for _, f := range report.Findings {
			encoded, _ := json.Marshal(f)
			if f.Evidence == "" || f.Source == "" || f.Pos.Line == 0 || strings.Contains(f.String()+string(encoded), "hush") {
				t.Errorf("%s\n\tgives %s", c.script, encoded)
			}
		}
		fixed := report.Apply(job)
		left := summary(advisor.Advise(advisor.Input{Job: fixed, Spark: spark35}))
		if c.fixed == "" && fixed.String() != job.String() || c.fixed != "" && (!strings.Contains(fixed.String(), c.fixed) || left != nil) {
			t.Errorf("%s\n\tis fixed to %s, which has %q", c.script, fixed, left)
		}
	}
}

func TestRuleWithoutItsInputSaysSo(t *testing.T) {
	report := advisor.Advise(advisor.Input{Job: parse(t, "spark-submit --jars iceberg-spark-runtime-3.3_2.12-1.4.3.jar a.py")})
	want := []advisor.NotRun{{Rule: "iceberg-runtime", Reason: "the version of Spark is not known"}, {Rule: "small-files", Reason: "no table's health is known"}}
	if len(report.Findings) != 0 || !slices.Equal(report.NotRun, want) {
		t.Errorf("got %+v", report)
	}
}

func TestSmallFilesOnlyWhereCompactionHelps(t *testing.T) {
	table := func(small int64, partitions int) catalog.Health {
		return catalog.Health{Totals: catalog.Totals{Files: small, SmallFiles: small}, Partitions: make([]catalog.Partition, partitions)}
	}
	report := advisor.Advise(advisor.Input{Tables: []catalog.Health{table(100, 1), table(365, 365), table(500, 20)}})
	if len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Evidence, "500 files") {
		t.Errorf("got %v", report.Findings)
	}
}

func TestSparkAgreesOnMemory(t *testing.T) {
	spark := sparktest.Need(t)
	job := parse(t, "spark-submit --master local --executor-memory 1.5g --class Absent spark-internal")
	fixed := advisor.Advise(advisor.Input{Job: job}).Apply(job)
	for want, job := range map[string]launch.Job{"Executor memory must be a positive number": job, "Failed to load class Absent": fixed} {
		if out, _ := spark.Submit(t.Context(), t.TempDir(), job.Arguments()...); !strings.Contains(out, want) {
			t.Errorf("%s does not print %q:\n%s", job, want, out)
		}
	}
}
