package advisor_test

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/internal/rig/tools"
)

func TestDriverFailsWhereTheAdvisorSeesAnError(t *testing.T) {
	tools.Need(t, tools.ClickHouseJDBC)
	site, _ := chtest.Front(t, chtest.HTTP, chtest.New(t))
	dsn, err := url.Parse(site.DSN("127.0.0.2"))
	if err != nil {
		t.Fatal(err)
	}
	const rest = "/app?compress=0&user=writer&password=open-sesame"
	one, two := "jdbc:clickhouse://"+dsn.Host+rest, "jdbc:clickhouse://"+dsn.Host+","+dsn.Host+rest
	urls := []string{one, one + "&socket_timeout=9000", one + "&socketTimeout=9000", one + "&maximumPoolSize=9", one + "&maximumPoolSize=9&ignore_unknown_config_key=true", two}
	logging, _ := filepath.Glob(filepath.Join(sparktest.Need(t).Home, "jars", "slf4j-api-*.jar"))
	classPath := strings.Join(append(logging, filepath.Join(tools.ClickHouseJDBC.Dir(), "*")), string(filepath.ListSeparator))
	args := []string{"-cp", classPath, "testdata/Connect.java"}
	out, err := exec.CommandContext(t.Context(), "java", append(args, urls...)...).Output()
	results := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(results) != len(urls) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, address := range urls {
		report := advisor.Advise(mistake{options: driver + "0.9.8", inCode: "url=" + address}.input(t))
		if report.Has(advisor.Error) == (results[i] == "works") {
			t.Errorf("%s: the driver says %s, and the advisor\n%s", address, results[i], report)
		}
	}
}
