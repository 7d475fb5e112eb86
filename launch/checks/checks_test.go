package checks_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/internal/rig/awstest"
	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/hivetest"
	"github.com/slipway/slipway/internal/rig/icetest"
	"github.com/slipway/slipway/internal/rig/relay"
	"github.com/slipway/slipway/internal/rig/resttest"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/checks"
)

type scenario struct {
	name     string
	options  string
	defaults string
	want     launch.Status
	says     string
}

// judge runs preflight, and looks at the verdict of one check.
func (s scenario) judge(t *testing.T, check string, timeout time.Duration) {
	t.Helper()
	home := t.TempDir()
	for name, content := range map[string]string{
		"jars/spark-core_2.12-3.5.5.jar": "", "conf/spark-defaults.conf": s.defaults, "app.py": "", "a b.jar": "",
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	job, err := launch.ParseScript(launch.Script{Name: "job.sh", Dir: home, Text: "SPARK_CONF_DIR= spark-submit " + s.options + " app.py"})
	if err != nil {
		t.Fatal(err)
	}
	launcher, err := launch.New(launch.Config{SparkHome: home, Checks: checks.Standard, PreflightTimeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	verdicts, err := launcher.Preflight(t.Context(), job)
	if _, refused := errors.AsType[*launch.RefusedError](err); refused != (s.want == launch.Failed) {
		t.Errorf("%s: error %v", s.name, err)
	}
	for _, v := range verdicts {
		if v.Check == check && v.Status == s.want && strings.Contains(v.String(), s.says) {
			return
		}
	}
	t.Errorf("%s: got %v, want %s to be %s and say %q", s.name, verdicts, check, s.want, s.says)
}

func lake(kind, uri string) string {
	const conf = " --conf spark.sql.catalog.lake"
	return conf + "=org.apache.iceberg.spark.SparkCatalog" + conf + ".type=" + kind + conf + ".uri=" + uri
}

func TestDeadCatalog(t *testing.T) {
	refusing, silent := relay.Refusing(t), relay.Silent(t)
	shared := strings.ReplaceAll(lake("hive", "thrift://"+refusing), " --conf ", "\n")
	for _, s := range []scenario{
		{"refused", lake("hive", "thrift://"+refusing), "", launch.Failed, "connection refused. Start the server, or correct spark.sql.catalog.lake.uri at job.sh:1"},
		{"silent", lake("hive", "thrift://"+silent), "", launch.Failed, "does not answer"},
		{"no scheme", lake("hive", refusing), "", launch.Failed, "is not a URI"},
		{"REST refused", lake("rest", "http://"+refusing), "", launch.Failed, refusing},
		{"REST silent", lake("rest", "http://"+silent), "", launch.Failed, silent},
		{"inherited", "", shared, launch.Warned, "inherits"},
		{"cluster mode", "--master yarn --deploy-mode cluster" + lake("hive", "thrift://"+refusing), "", launch.Warned, "in the cluster"},
		{"no check", lake("jdbc", "jdbc:derby:x"), "", launch.Skipped, "jdbc"},
	} {
		s.judge(t, "catalog lake", 500*time.Millisecond)
	}
}

func TestLiveMetastore(t *testing.T) {
	live := hivetest.Start(t, hivetest.Config{}).URI()
	for _, s := range []scenario{
		{"live", lake("hive", live), "", launch.Passed, "answers"},
		{"beside a dead one", lake("hive", "thrift://"+relay.Refusing(t)+","+live), "", launch.Warned, "refused"},
	} {
		s.judge(t, "catalog lake", time.Minute)
	}
	scenario{"Spark's own catalog", "-c spark.hadoop.hive.metastore.uris=" + live, "", launch.Passed, live}.judge(t, "catalog spark_catalog", time.Minute)
	scenario{"a real REST catalog", lake("rest", resttest.New(t).URL), "", launch.Passed, "answers"}.judge(t, "catalog lake", time.Minute)
}

func TestWarehouseAndTables(t *testing.T) {
	const conf = " -c spark.sql.catalog.lake"
	dir := t.TempDir()
	for name, content := range map[string]string{"good": "", "broken": "{"} {
		table := icetest.Sample(t, 1, "")
		err := os.CopyFS(filepath.Join(dir, "db", name), os.DirFS(table.Dir))
		if content != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "db", name, "metadata", "v2.metadata.json"), []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	in := func(warehouse string) string {
		return conf + "=org.apache.iceberg.spark.SparkCatalog" + conf + ".type=hadoop" + conf + ".warehouse=" + warehouse
	}
	moto := awstest.New(t)
	moto.Upload(t, "bucket", "w", dir)
	onS3 := " -c spark.hadoop.fs.s3a.endpoint=" + moto.URL + " -c spark.hadoop.fs.s3a.path.style.access=true -c spark.hadoop.fs.s3a.access.key=AKID -c spark.hadoop.fs.s3a.secret.key=hush"
	for check, scenarios := range map[string][]scenario{
		"warehouse lake": {
			{"there", in(dir), "", launch.Passed, dir},
			{"yet to be made", in("new"), "", launch.Warned, "does not exist"},
			{"on S3", in("s3a://bucket/w") + onS3, "", launch.Passed, "is there"},
			{"in no bucket", in("s3a://typo/w") + onS3, "", launch.Failed, "NoSuchBucket"},
			{"on a dead HDFS", in("hdfs://" + relay.Refusing(t) + "/w"), "", launch.Failed, "refused"},
		},
		"files":                {{"on S3", "--files s3a://bucket/w/db/good,s3a://bucket/gone.txt" + onS3, "", launch.Failed, "missing: job.sh:1: s3a://bucket/gone.txt."}},
		"table lake.db.good":   {{"loads", in(dir) + " app.py --in=lake.db.good", "", launch.Passed, "iceberg, at snapshot 1"}},
		"table lake.db.new":    {{"may be created", in(dir) + " app.py lake.db.good,lake.db.new", "", launch.Warned, "must create"}},
		"table lake.db.broken": {{"corrupt", in(dir) + " app.py lake.db.broken", "", launch.Failed, "v2.metadata.json"}},
	} {
		for _, s := range scenarios {
			s.judge(t, check, time.Minute)
		}
	}

	job, _ := launch.ParseArgs(strings.Fields(in(dir) + " app.py"))
	if v := checks.Table(job, "lake.db.new").Run(t.Context()); v.Status != launch.Failed || !errors.Is(v.Err, catalog.ErrNotFound) {
		t.Errorf("a table that the caller declares: %v", v)
	}
}

func TestClickHouse(t *testing.T) {
	engine := chtest.New(t)
	_, relays := chtest.Front(t, chtest.HTTP, engine)
	web, refusing, silent := relays[0].Addr().String(), relay.Refusing(t), relay.Silent(t)
	host, port, _ := net.SplitHostPort(web)
	for hosts, s := range map[string]scenario{
		web:                  {"the connector's catalog", "-c spark.sql.catalog.ch=com.clickhouse.spark.ClickHouseCatalog -c spark.sql.catalog.ch.host=" + host + " -c spark.sql.catalog.ch.http_port=" + port, "", launch.Passed, "answers"},
		refusing:             {"in an argument", "app.py --url=jdbc:clickhouse://u:hush@" + refusing + "/db", "", launch.Failed, "refused"},
		silent:               {"inherited", "", "spark.app.url jdbc:ch:http://" + silent, launch.Warned, "does not answer"},
		refusing + "," + web: {"one of two", "-c spark.app.url=jdbc:ch://" + refusing + "," + web + "/db", "", launch.Warned, "refused"},
	} {
		s.judge(t, "clickhouse "+hosts, 2*time.Second)
	}
	native := relay.New(t, fmt.Sprint("127.0.0.1:", engine.Port())).Addr().String()
	scenario{"native", "app.py clickhouse://" + native + "/db", "", launch.Passed, "answers"}.judge(t, "clickhouse "+native, time.Minute)
	for url, want := range map[string]launch.Status{"clickhouse://" + native: launch.Passed, "jdbc:ch://" + refusing: launch.Failed, "http://" + web: launch.Failed} {
		if v := checks.ClickHouse(launch.Job{}, url).Run(t.Context()); v.Status != want {
			t.Errorf("declared as %s: %s", url, v)
		}
	}
}

func TestSecretsOnACommandLine(t *testing.T) {
	scenario{"both", "--driver-java-options -Ddb.password=hush app.py --token hush", "", launch.Warned,
		"spark.driver.extraJavaOptions at job.sh:1 and the application's arguments"}.judge(t, "secrets", time.Minute)
}

func TestServerThatWillNotTalk(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/v1/config": http.StatusUnauthorized, "/down/v1/config": http.StatusServiceUnavailable}[r.URL.Path])
	}))
	defer server.Close()
	hangsUp := relay.New(t, relay.Refusing(t)).Addr().String() // as a metastore does that wants TLS
	for _, s := range []scenario{
		{"wants credentials", lake("rest", server.URL), "", launch.Passed, "answers"},
		{"refuses the job's", lake("rest", server.URL) + " -c spark.sql.catalog.lake.token=hush", "", launch.Failed, "401 Unauthorized. Correct the credentials"},
		{"behind a gateway", lake("rest", server.URL+"/down/"), "", launch.Failed, "503"},
		{"hangs up", lake("hive", "thrift://"+hangsUp), "", launch.Warned, "TLS"},
	} {
		s.judge(t, "catalog lake", time.Minute)
	}
}

func TestFiles(t *testing.T) {
	for _, s := range []scenario{
		{"present", `--jars "file:$PWD/a%20b.jar,gs://b/x.jar,local:/opt/y.jar,lib/*.jar" --files 'app.py#other'`, "", launch.Passed, "found 3"},
		{"missing", "--py-files app.py,gone.zip", "", launch.Failed, "gone.zip"},
		{"inherited", "", "spark.jars gone.jar", launch.Warned, "spark-defaults.conf:1"},
	} {
		s.judge(t, "files", time.Minute)
	}
}
