package advisor

import (
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

// A jdbcURL is one for ClickHouse.
type jdbcURL struct {
	value
	hosts []string
	query url.Values
}

var clickHouseURL = regexp.MustCompile(`(?i)jdbc:(?:clickhouse|ch):(?:\w+:)?//(?:[^/@\s]*@)?([^/?\s]+)[^?\s]*(?:\?(\S*))?`)

// clickHouseURLs returns those in the job's options, settings and arguments.
func (in Input) clickHouseURLs() (urls []jdbcURL) {
	places := slices.DeleteFunc(in.settings(), func(v value) bool { return v.Shared })
	for _, s := range in.Options {
		places = append(places, value{s, true})
	}
	for _, arg := range in.Job.Args {
		places = append(places, value{Setting: launch.Setting{Key: "argument", Value: arg, Pos: in.Job.Pos}})
	}
	for _, v := range places {
		if m := clickHouseURL.FindStringSubmatch(v.Value); m != nil {
			query, _ := url.ParseQuery(m[2])
			urls = append(urls, jdbcURL{v, list(m[1]), query})
		}
	}
	return urls
}

var namesASource = regexp.MustCompile(`(?i)(?:^|[._-])(?:source|src|input|read|from)(?:$|[._-])`)

// isSource reports whether a URL is under a key or a flag such as --source, which says that the job reads from it.
func (in Input) isSource(u jdbcURL) bool {
	name := u.Key
	if i := slices.Index(in.Job.Args, u.Value); i >= 0 && strings.HasPrefix(u.Value, "-") {
		name, _, _ = strings.Cut(u.Value, "=")
	} else if i > 0 {
		name = in.Job.Args[i-1]
	}
	return namesASource.MatchString(name)
}

// property returns one of the driver's, from the URL or from the options beside it.
func (in Input) property(u jdbcURL, name string) string {
	if u.query.Has(name) {
		return u.query.Get(name)
	}
	return in.option(name, "dataSource."+name).text()
}

// driverGeneration returns 1 or 2, or else 0 if the driver's version is not known.
func (in Input) driverGeneration(u jdbcURL) int {
	version := in.versionOf("clickhouse-jdbc")
	switch options := in.Job.Get("spark.driver.extraJavaOptions") + in.Job.Get("spark.executor.extraJavaOptions"); {
	case before(version, "0.8") || strings.EqualFold(in.property(u, "clickhouse.jdbc.v1"), "true") ||
		strings.Contains(options, "clickhouse.jdbc.v1=true") || strings.HasSuffix(in.option("driver").text(), "DriverV1"):
		return 1
	case version != "":
		return 2
	}
	return 0
}

func isName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return net.ParseIP(strings.Trim(host, "[]")) == nil && host != "localhost"
}
