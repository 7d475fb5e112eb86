package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/launch"
)

const (
	logBytes     = 256 << 10
	maxExecutors = 4
)

// Spark says this of a container that has failed, at the level WARN.
var blamed = regexp.MustCompile(`(container_(?:e\d+_)?\d+_\d+_\d+_\d+) on host: ([\w.-]*\w)`)

// Logs implements [launch.Cluster]. It gives the last 256 KiB of stderr and stdout, of
// the application master, which in cluster mode is the driver, and of four executors.
// Those that Spark blames come first.
func (c *Client) Logs(ctx context.Context, app launch.Application, keep func(name string, content io.Reader) error) error {
	seen, _ := c.seen.Get(app.ID)
	if seen.master.id == "" { // it never had a container
		return nil
	}
	var errs []error
	fetch := func(role string, from container) (all string) {
		for _, file := range []string{"stderr", "stdout"} {
			text, err := c.log(ctx, from, file)
			if all += text; err == nil {
				err = keep(role+"-"+from.id+"."+file, strings.NewReader(text))
			}
			errs = append(errs, err)
		}
		return all
	}
	var executors []container
	for _, m := range blamed.FindAllStringSubmatch(app.Diagnostics+fetch("driver", seen.master), -1) {
		node, _ := url.Parse(seen.master.node) // NodeManagers share their port as a rule
		node.Host = net.JoinHostPort(m[2], node.Port())
		executor := container{node.String(), m[1]}
		if i := slices.IndexFunc(seen.executors, func(e container) bool { return e.id == m[1] }); i >= 0 {
			executor = seen.executors[i]
		}
		executors = append(executors, executor)
	}
	fetched := map[string]bool{seen.master.id: true}
	for _, executor := range append(executors, seen.executors...) {
		if !fetched[executor.id] && len(fetched) <= maxExecutors {
			fetched[executor.id] = true
			fetch("executor", executor)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("yarn: logs of %s: %w", app.ID, err)
	}
	return nil
}

var logFrame = regexp.MustCompile(`(?s)LogLength:(\d+)\nLogContents:\n(.*?)End of LogType:`)

// log returns the end of a container's file, from the start of a line.
func (c *Client) log(ctx context.Context, from container, file string) (string, error) {
	body, err := c.web.Get(ctx, c.address(from.node+"/ws/v1/node/containers/"+from.id+"/logs/"+file, url.Values{"size": {strconv.Itoa(-logBytes)}}))
	if err != nil {
		return "", err
	}
	text, length := string(body), len(body)
	if m := logFrame.FindStringSubmatch(text); m != nil { // from Hadoop 2.9
		text = m[2]
		length, _ = strconv.Atoi(m[1])
	}
	if length >= logBytes { // what is left of a line could be what is left of a secret
		_, text, _ = strings.Cut(text, "\n")
	}
	return text, nil
}
