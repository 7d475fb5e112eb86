package checks_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/rig/hivetest"
	"github.com/slipway/slipway/internal/rig/relay"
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
}

func TestServerThatWillNotTalk(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/v1/config": http.StatusUnauthorized, "/down/v1/config": http.StatusServiceUnavailable}[r.URL.Path])
	}))
	defer server.Close()
	hangsUp := relay.New(t, relay.Refusing(t)).Addr().String() // as a metastore does that wants Kerberos
	for _, s := range []scenario{
		{"wants credentials", lake("rest", server.URL), "", launch.Passed, "answers"},
		{"behind a gateway", lake("rest", server.URL+"/down/"), "", launch.Failed, "503"},
		{"hangs up", lake("hive", "thrift://"+hangsUp), "", launch.Warned, "Kerberos"},
	} {
		s.judge(t, "catalog lake", time.Minute)
	}
}

func TestFiles(t *testing.T) {
	for _, s := range []scenario{
		{"present", `--jars "file:$PWD/a%20b.jar,hdfs:///x.jar,local:/opt/y.jar,lib/*.jar" --files 'app.py#other'`, "", launch.Passed, "found 3"},
		{"missing", "--py-files app.py,gone.zip", "", launch.Failed, "gone.zip"},
		{"inherited", "", "spark.jars gone.jar", launch.Warned, "spark-defaults.conf:1"},
	} {
		s.judge(t, "files", time.Minute)
	}
}
