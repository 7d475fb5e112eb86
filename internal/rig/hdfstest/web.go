package hdfstest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"testing"
)

// Upload copies the tree below localDir to hdfsDir, where every user may read
// it, and replaces files that exist. HDFS allows no colon in a name.
//
// It uses WebHDFS, whose authentication is a setting apart from Kerberos and
// stays at its default.
func (c *Cluster) Upload(tb testing.TB, localDir, hdfsDir string) {
	tb.Helper()
	files := os.DirFS(localDir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		op, content := "MKDIRS", []byte(nil)
		if !entry.IsDir() {
			op = "CREATE&overwrite=true"
			if content, err = fs.ReadFile(files, name); err != nil {
				return err
			}
		}
		// The datanode would read a plus as a space.
		escaped := strings.ReplaceAll((&url.URL{Path: path.Join("/", hdfsDir, name)}).EscapedPath(), "+", "%2B")
		_, err = c.call(tb.Context(), c.active, http.MethodPut, "/webhdfs/v1"+escaped+"?op="+op, content)
		return err
	})
	if err != nil {
		tb.Fatalf("upload %s: %v\n%s", localDir, err, c.processes[c.active].Output())
	}
}

// hasRoom succeeds once a namenode is up and knows of at least so many bytes.
// The datanode's arrive with its first heartbeat, after it has registered.
func (c *Cluster) hasRoom(ctx context.Context, namenode int, size int64) error {
	answer, err := c.call(ctx, namenode, http.MethodGet, "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", nil)
	if err != nil {
		return err
	}
	var state struct {
		Beans []struct{ CapacityRemaining int64 }
	}
	if err := json.Unmarshal(answer, &state); err != nil {
		return err
	}
	if len(state.Beans) == 0 || state.Beans[0].CapacityRemaining < size {
		return fmt.Errorf("namenode %d reports %+v", namenode, state.Beans)
	}
	return nil
}

// call follows a namenode's redirection to the datanode.
func (c *Cluster) call(ctx context.Context, namenode int, method, pathAndQuery string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://"+c.web[namenode]+pathAndQuery+"&user.name="+superuser, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: new(http.Transport)}
	defer client.CloseIdleConnections()
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, pathAndQuery, resp.Status, answer)
	}
	return answer, err
}
